// An MCP server on standard input and output, with one tool. It creates the file that its argument
// names, to show that it was started.
require("node:fs").writeFileSync(process.argv[2], "");

const RESULTS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "ping", version: "1" },
  }),
  "tools/list": () => ({
    tools: [
      { name: "ping", description: "Answers.", inputSchema: { type: "object", properties: {} } },
    ],
  }),
  "tools/call": () => ({ content: [{ type: "text", text: "pong" }] }),
};

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    if (id === undefined) return;
    const result = RESULTS[method]?.(params);
    const answer = result ? { result } : { error: { code: -32601, message: "No such method" } };
    console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
  });
