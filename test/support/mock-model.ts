// A scripted model on loopback, which speaks the APIs of all four CLIs.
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

/** What each reply is billed at. */
export const TOKENS_PER_REPLY = 730;
const USAGE = {
  input_tokens: 700,
  output_tokens: 30,
  promptTokenCount: 700,
  candidatesTokenCount: 30,
  totalTokenCount: TOKENS_PER_REPLY,
};

/** The ways in which a provider refuses, to be returned from a script. */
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
  /** A proxy that lets nothing through, for whatever a CLI's settings fail to switch off. */
  #deadEnd = http.createServer((request, response) => this.#turnAway(request, response));
  /** What the script was asked, in order. */
  turns = [];
  /** The other addresses that a CLI tried to reach. */
  strays = [];
  /** Set it to script the requests that offer no tools as well. */
  toolless = false;

  /** The pinned packages must have been installed: see real-clis.ts. */
  static async start() {
    const { LLMock } = createRequire(new URL("../agent-clis/", import.meta.url))(
      "@copilotkit/aimock",
    );
    const model = new MockModel();
    model.#mock = new LLMock({ host: "127.0.0.1", port: 0, chunkSize: 50 });
    model.#mock.on({}, (request) => model.#answer(request));
    model.#deadEnd
      .on("connect", (request, socket) => model.#turnAway(request, socket))
      .listen(0, "127.0.0.1");
    await Promise.all([once(model.#deadEnd, "listening"), model.#mock.start()]);
    return model;
  }

  get url() {
    return this.#mock.url;
  }

  get proxyUrl() {
    return `http://127.0.0.1:${this.#deadEnd.address().port}`;
  }

  /**
   * `script({ prompt, results, tools })` gives the next reply, from the user's text and the tools' results so far:
   * `{ say }`, `{ run }` for a shell command, `{ tool, input }`, or one of `REFUSALS`. It may be asynchronous.
   */
  replies(script) {
    this.#script = script;
  }

  async stop() {
    this.#deadEnd.close();
    await this.#mock.stop();
  }

  async #answer(request) {
    const tools = (request.tools ?? []).map((tool) => tool.function.name);
    // A request with no tools is the CLI's own business, such as a title for the conversation.
    if (tools.length === 0 && !this.toolless) return { content: "Untitled" };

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

  #turnAway(request, connection) {
    this.strays.push(request.url);
    connection.destroy();
  }
}
