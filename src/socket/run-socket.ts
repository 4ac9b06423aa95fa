import { mkdirSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import path from "node:path";
import type { SocketCredential } from "../agents/attempt-runner.ts";
import type { Home } from "../store/home.ts";
import { sha256 } from "../text/hash.ts";
import { newToken } from "../text/tokens.ts";
import type { AgentCaller, SupervisedRun } from "./callers.ts";
import { newSocketFolder, ownerTokenFile, removeSockets } from "./folder.ts";
import { listen } from "./listener.ts";

/**
 * A run's A2A endpoint. Its agents have a socket apart from the owner's, so that nothing they do to
 * theirs can keep a cancel from being heard. HTTP and the methods are loaded at the first request,
 * which most runs never get.
 */
export class RunSocket {
  /** The path of the owner's socket. Any connection to it wakes the run. */
  readonly path: string;
  readonly #agentPath: string;
  readonly #home: Home;
  readonly #ownerToken = newToken();
  /** Tokens are compared by hash, so that the time a comparison takes says nothing about them. */
  readonly #callers = new Map<string, AgentCaller>();
  readonly #closers: (() => Promise<void>)[] = [];
  #run: SupervisedRun | null = null;

  constructor(home: Home) {
    const folder = newSocketFolder(home);
    this.#home = home;
    this.path = path.join(folder, "run.sock");
    this.#agentPath = path.join(folder, "agent.sock");
  }

  async listen(wake: () => void): Promise<void> {
    const file = ownerTokenFile(this.#home, this.path);
    mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, this.#ownerToken, { mode: 0o600 });
    this.#closers.push(
      await listen(this.path, { onConnect: wake, onData: (client) => this.#serveOwner(client) }),
    );
    this.#closers.push(
      await listen(this.#agentPath, { onData: (client) => this.#serveAgent(client) }),
    );
  }

  /**
   * Starts answering requests. Until this process holds the run's lease, every token is refused.
   */
  answerFor(run: SupervisedRun): void {
    this.#run = run;
  }

  /** Gives one attempt's agent a token that is valid until `work` ends. */
  async admit<T>(
    caller: Omit<AgentCaller, "stored">,
    work: (credential: SocketCredential) => Promise<T>,
  ): Promise<T> {
    const token = newToken();
    this.#callers.set(sha256(token), { ...caller, stored: new Set() });
    try {
      return await work({ socket: this.#agentPath, token });
    } finally {
      this.#callers.delete(sha256(token));
    }
  }

  async close(): Promise<void> {
    this.#run = null;
    await Promise.all(this.#closers.map((close) => close()));
    removeSockets(this.#home, this.path);
  }

  async #serveOwner(connection: Socket): Promise<void> {
    const [{ serveHttp }, { ownerMethods }] = await Promise.all([
      import("./http.ts"),
      import("./owner-methods.ts"),
    ]);
    serveHttp(connection, (token) =>
      this.#run && sha256(token) === sha256(this.#ownerToken) ? ownerMethods(this.#run) : null,
    );
  }

  async #serveAgent(connection: Socket): Promise<void> {
    const [{ serveHttp }, { agentMethods }] = await Promise.all([
      import("./http.ts"),
      import("./agent-methods.ts"),
    ]);
    serveHttp(connection, (token) => {
      const caller = this.#callers.get(sha256(token));
      return this.#run && caller ? agentMethods(this.#run, caller) : null;
    });
  }
}
