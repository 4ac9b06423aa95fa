import { once } from "node:events";
import path from "node:path";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { createMcpServer } from "../serve/mcp/server.ts";
import { McpService } from "../serve/mcp/service.ts";
import { Store } from "../store/store.ts";

/** Room for the largest plan, escaped as JSON. */
const MAX_MESSAGE_BYTES = 24 * 2 ** 20;

export async function mcpCommand(options: {
  repo?: string;
  agent?: string;
  agentCmd?: string;
}): Promise<number> {
  const { repo = ".", agent, agentCmd } = options;
  const runFlags = [
    ...(agent ? ["--agent", agent] : []),
    ...(agentCmd ? ["--agent-cmd", agentCmd] : []),
  ];
  const server = createMcpServer(
    new McpService(new Store(process.env), path.resolve(repo), runFlags),
  );
  server.server.onerror = (error) => console.error(`proctor mcp: ${error.message}`);
  const closed = new Promise<void>((resolve) => {
    server.server.onclose = resolve;
  });
  await server.connect(
    new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_MESSAGE_BYTES }),
  );
  await Promise.race([closed, once(process.stdin, "end")]);
  await server.close();
  process.stdin.destroy();
  return 0;
}
