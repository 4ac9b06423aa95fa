import { CommandExecutor } from "./executor.mjs";
import { agentServer } from "./server.mjs";

// The command must not inherit the token.
const { AGENT_TOKEN: token, PORT: port = "8720", ...env } = process.env;
const [command, ...extra] = process.argv.slice(2);
if (!token || !command || extra.length > 0) {
  console.error("Usage: AGENT_TOKEN=SECRET [PORT=8720] node main.mjs 'COMMAND'");
  process.exit(2);
}

const executor = new CommandExecutor(command, env);
const server = agentServer(executor, token).listen(Number(port), "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${server.address().port}/a2a`);
});
for (const signal of ["SIGINT", "SIGTERM"])
  process.once(signal, () => executor.stop().then(() => process.exit()));
