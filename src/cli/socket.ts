import { socketOf } from "../actions/socket.ts";
import { inRunsRepository } from "./context.ts";

export function socketCommand(options: { run?: string; json?: boolean }): Promise<number> {
  return inRunsRepository(options.run, async (context) => {
    const { run, socket, token } = socketOf(context);
    console.log(
      options.json
        ? JSON.stringify({ run, socket, token })
        : `run     ${run}\nsocket  ${socket}\ntoken   ${token}`,
    );
    return 0;
  });
}
