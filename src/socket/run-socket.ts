import { mkdirSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import path from "node:path";
import type { Credential } from "../agents/attempt-runner.ts";
import type { Home } from "../store/home.ts";
import { sha256 } from "../text/hash.ts";
import { newToken } from "../text/tokens.ts";
import type { HeldRun, Worker } from "./callers.ts";
import { newSocketFolder, ownerTokenFile, removeSockets } from "./folder.ts";
import { listen } from "./listener.ts";

/**
 * A run's A2A endpoint. Its agents have a socket apart from the owner's, so that nothing they do to theirs can keep
 * a cancel from being heard. HTTP and the methods are loaded at the first request, which most runs never get.
 */
export class RunSocket {
  /** The owner's. Any connection to it wakes the run. */
  readonly path: string;
  readonly #agentPath: string;
  readonly #home: Home;
  readonly #ownerToken = newToken();
  /** Tokens are compared by hash, so that the time a comparison takes says nothing about them. */
  readonly #workers = new Map<string, Worker>();
  readonly #closers: (() => Promise<void>)[] = [];
  #run: HeldRun | null = null;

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
      await listen(this.path, { connected: wake, spoke: (client) => this.#serveOwner(client) }),
    );
    this.#closers.push(
      await listen(this.#agentPath, { spoke: (client) => this.#serveWorker(client) }),
    );
  }

  /** No token is valid until this process holds the run. */
  answerFor(run: HeldRun): void {
    this.#run = run;
  }

  /** Lets one attempt's agent in, for as long as `work` takes. */
  async admit<T>(
    worker: Omit<Worker, "stored">,
    work: (credential: Credential) => Promise<T>,
  ): Promise<T> {
    const token = newToken();
    this.#workers.set(sha256(token), { ...worker, stored: new Set() });
    try {
      return await work({ socket: this.#agentPath, token });
    } finally {
      this.#workers.delete(sha256(token));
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

  async #serveWorker(connection: Socket): Promise<void> {
    const [{ serveHttp }, { workerMethods }] = await Promise.all([
      import("./http.ts"),
      import("./agent-methods.ts"),
    ]);
    serveHttp(connection, (token) => {
      const worker = this.#workers.get(sha256(token));
      return this.#run && worker ? workerMethods(this.#run, worker) : null;
    });
  }
}
