// A scripted model on loopback, which serves the provider APIs that the agent CLIs call.
import { once } from "node:events";
import http from "node:http";
import { createRequire } from "node:module";

/** Each CLI's tool for running a shell command, and how it takes one. */
const SHELL_TOOLS = {
  Bash: (command) => ({ command }),
  exec_command: (cmd) => ({ cmd }),
  bash: (command) => ({ command, description: "Run a command" }),
  run_shell_command: (command) => ({ command }),
};

/** The token usage that the mock reports for each reply. */
export const TOKENS_PER_REPLY = 730;
const USAGE = {
  input_tokens: 700,
  output_tokens: 30,
  promptTokenCount: 700,
  candidatesTokenCount: 30,
  totalTokenCount: TOKENS_PER_REPLY,
};

/** Error responses of a model provider. A script returns one to make the request fail. */
export const REFUSALS = {
  "api-error": {
    status: 400,
    error: { type: "invalid_request_error", message: "The request is malformed." },
  },
  "bad-key": {
    status: 401,
    error: { type: "authentication_error", message: "Nobody issued this." },
  },
  "rate-limit": {
    status: 429,
    retryAfter: 1,
    error: { type: "rate_limit_error", message: "Slow down." },
  },
  "usage-limit": {
    status: 429,
    retryAfter: 7200,
    error: { type: "usage_limit_reached", message: "Usage limit reached." },
  },
  overloaded: { status: 503, error: { type: "overloaded_error", message: "Come back later." } },
};

const textOf = ({ content }) =>
  Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : (content ?? "");

export class MockModel {
  #mock;
  #script;
  /** An HTTP proxy that blocks every request, so that a CLI can reach nothing but the mock. */
  #blockingProxy = http.createServer((request, response) => this.#block(request, response));
  /** The model requests that were passed to the script, in order. */
  turns = [];
  /** The addresses, other than the mock's, that a CLI tried to reach. */
  blockedUrls = [];
  /** Whether requests that offer no tools go to the script too, and not to a fixed reply. */
  scriptsEveryRequest = false;

  /** Starts the mock. The packages in test/agent-clis must be installed (see real-clis.ts). */
  static async start() {
    const { LLMock } = createRequire(new URL("../agent-clis/", import.meta.url))(
      "@copilotkit/aimock",
    );
    const model = new MockModel();
    model.#mock = new LLMock({ host: "127.0.0.1", port: 0, chunkSize: 50 });
    model.#mock.on({}, (request) => model.#answer(request));
    model.#blockingProxy
      .on("connect", (request, socket) => model.#block(request, socket))
      .listen(0, "127.0.0.1");
    await Promise.all([once(model.#blockingProxy, "listening"), model.#mock.start()]);
    return model;
  }

  get url() {
    return this.#mock.url;
  }

  get proxyUrl() {
    return `http://127.0.0.1:${this.#blockingProxy.address().port}`;
  }

  /**
   * Sets the function that makes each reply. `script({ prompt, results, tools })` gets the user's
   * text and the tool results so far. It returns, or resolves to, `{ say }` for text, `{ run }` for
   * a shell command, `{ tool, input }` for another tool call, or one of `REFUSALS`.
   */
  replies(script) {
    this.#script = script;
  }

  async stop() {
    this.#blockingProxy.close();
    await this.#mock.stop();
  }

  async #answer(request) {
    const tools = (request.tools ?? []).map((tool) => tool.function.name);
    // A CLI sends requests without tools for side jobs, such as naming the conversation.
    if (tools.length === 0 && !this.scriptsEveryRequest) return { content: "Untitled" };

    const textsBy = (role) =>
      request.messages.filter((message) => message.role === role).map(textOf);
    const turn = {
      system: textsBy("system").join("\n"),
      prompt: textsBy("user").join("\n"),
      results: textsBy("tool"),
      tools,
    };
    this.turns.push(turn);
    const reply = await this.#script(turn);
    if (reply.error) return reply;
    if (reply.say !== undefined) return { content: reply.say, usage: USAGE };
    const name = reply.tool ?? tools.find((tool) => tool in SHELL_TOOLS);
    const input = reply.input ?? SHELL_TOOLS[name](reply.run);
    return { toolCalls: [{ name, arguments: JSON.stringify(input) }], usage: USAGE };
  }

  #block(request, connection) {
    this.blockedUrls.push(request.url);
    connection.destroy();
  }
}
