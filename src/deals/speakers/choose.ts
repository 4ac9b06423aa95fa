// Builds the speaker and the reviewer that the flags of `proctor deal run` ask for.
import type { Note, Reviewer, Speaker } from "@proctor/negotiation";
import { KNOWN_AGENTS } from "../../agents/registry.ts";
import { UserError } from "../../errors.ts";
import { type AskModel, ModelUnavailableError } from "./ask.ts";
import { askCodingAgent, type SpeakerEnvironment } from "./coding-agent.ts";
import { commandSpeaker } from "./command.ts";
import { askProvider, type Endpoint, PROVIDERS } from "./provider.ts";
import { modelReviewer } from "./reviewer.ts";
import { modelSpeaker } from "./speaker.ts";

export interface SpeakerFlags extends Endpoint {
  speaker?: string;
  speakerCmd?: string;
  reviewer?: string;
}

export interface ChosenSpeakers {
  /** Undefined when the built-in speaker is to be used. The same goes for `reviewer`. */
  speaker?: Speaker;
  reviewer?: Reviewer<Note>;
  /**
   * Aborts once a model turns out to be unusable. The reason is fit to store, and its `cause` is the
   * whole error, for the user.
   */
  unavailable: AbortSignal;
}

const BUILT_IN = "built-in";

export async function chooseSpeakers(
  flags: SpeakerFlags,
  environment: SpeakerEnvironment,
): Promise<ChosenSpeakers> {
  const { speakerCmd, speaker = BUILT_IN, reviewer = speaker } = flags;
  if (speakerCmd?.trim() === "")
    throw new UserError("--speaker-cmd is empty; give it a command, or leave it out.");
  if (speakerCmd && flags.speaker !== undefined)
    throw new UserError("Give --speaker or --speaker-cmd, not both.");
  const target = targetOfEndpoint(flags, [speaker, reviewer].map(kindOf));
  const stop = new AbortController();

  async function connect(name: string): Promise<AskModel | undefined> {
    if (name === BUILT_IN) return undefined;
    const kind = kindOf(name);
    const model = name.slice(kind.length + 1);
    const ask = PROVIDERS.has(kind)
      ? await askProvider(kind, model, kind === target ? flags : {}, environment.env)
      : await askCodingAgent(kind, model, environment);
    return (prompt, signal) =>
      ask(prompt, signal).catch((error) => {
        if (error instanceof ModelUnavailableError)
          stop.abort(new Error(error.summary, { cause: error }));
        throw error;
      });
  }

  const speaks = await connect(speaker);
  const reviews = reviewer === speaker ? speaks : await connect(reviewer);
  return {
    speaker: speakerCmd
      ? commandSpeaker(speakerCmd, environment.owner)
      : speaks && modelSpeaker(speaks),
    reviewer: reviews && modelReviewer(reviews),
    unavailable: stop.signal,
  };
}

function kindOf(name: string): string {
  const [kind = ""] = name.split(":");
  if (name === BUILT_IN || PROVIDERS.has(kind) || KNOWN_AGENTS.includes(kind)) return kind;
  const known = [
    BUILT_IN,
    ...[...PROVIDERS.keys()].map((provider) => `${provider}:MODEL`),
    ...KNOWN_AGENTS,
  ];
  throw new UserError(
    `There is no speaker or reviewer called "${name}"; use one of ${known.join(", ")}.`,
  );
}

/**
 * Picks the single provider that `--base-url` and `--key-env` apply to, so that one provider's key
 * is never sent to another's server.
 */
function targetOfEndpoint({ baseUrl, keyEnv }: Endpoint, kinds: string[]): string | undefined {
  if (baseUrl === undefined && keyEnv === undefined) return undefined;
  const providers = [...new Set(kinds)].filter((kind) => PROVIDERS.has(kind));
  if (providers.includes("local")) return "local";
  if (providers.length === 1) return providers[0];
  throw new UserError(
    "--base-url and --key-env are for one provider; name just one, as in --speaker local:MODEL.",
  );
}
