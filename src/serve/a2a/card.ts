import manifest from "../../../package.json" with { type: "json" };

export function agentCard(endpoint: string) {
  return {
    name: "proctor",
    description: manifest.description,
    version: manifest.version,
    supportedInterfaces: [{ url: endpoint, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
    capabilities: { streaming: true, pushNotifications: false, extendedAgentCard: false },
    securitySchemes: {
      token: {
        httpAuthSecurityScheme: {
          scheme: "Bearer",
          description:
            "For plans, the token of `proctor serve`. For deals, that of `proctor deal invite`.",
        },
      },
    },
    securityRequirements: [{ schemes: { token: { list: [] } } }],
    defaultInputModes: ["text/markdown", "text/plain", "application/json", "application/yaml"],
    defaultOutputModes: ["application/json", "text/plain"],
    skills: [
      {
        id: "run-plan",
        name: "Run a plan",
        description:
          "Send a plan as one text or file part. Metadata may give `repository`, `name` and `dialect`. " +
          "The task completes only if every step passed its checks on the commit that landed. " +
          "Its artifact is the receipts, which say whether each step is proved. " +
          "Answer a question with a message to the task, and name the `step` in its metadata if several ask.",
        tags: ["code", "git", "plan", "verification"],
        examples: ["## Steps\n\n1. Add a --version flag `accept: node cli.js --version`\n"],
      },
      {
        id: "host-deals",
        name: "Host a network of deals",
        description:
          "Keeps the public record of deals for an invited principal, whose briefs and limits stay on their own machine. " +
          "Send one request as one data part, with that principal's token. The reply is a message with one data part.",
        tags: ["negotiation", "deals"],
        examples: ['{"op": "hello"}'],
        inputModes: ["application/json"],
        outputModes: ["application/json"],
      },
    ],
  };
}
