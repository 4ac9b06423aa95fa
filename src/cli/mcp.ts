import { once } from "node:events";
import path from "node:path";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { LIMITS } from "../serve/limits.ts";
import { boundedMessages } from "../serve/mcp/input.ts";
import { createMcpServer } from "../serve/mcp/server.ts";
import { McpService } from "../serve/mcp/service.ts";
import { Store } from "../store/store.ts";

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
  const input = process.stdin.pipe(boundedMessages((reply) => process.stdout.write(reply)));
  await server.connect(
    new StdioServerTransport(input, process.stdout, { maxBufferSize: LIMITS.mcpMessageBytes }),
  );
  await Promise.race([closed, once(input, "end")]);
  await server.close();
  process.stdin.destroy();
  return 0;
}
