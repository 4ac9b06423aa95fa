// The Temporal connection settings that the dispatcher and the worker share.
import { loadClientConnectConfig } from "@temporalio/envconfig";

export const ACTIVITY = "proctor.job";

/**
 * The types of error with which a worker ends a job that it has not begun, so that nothing was
 * spent: it had no free slot, or it cannot take the job.
 */
export const BUSY = "Busy";
export const DECLINED = "Declined";

export interface TemporalServer {
  address: string;
  /** The Temporal namespace. Defaults to the one in Temporal's own configuration. */
  namespace?: string | undefined;
  /** Holds `TEMPORAL_API_KEY`, `TEMPORAL_TLS_…`, `TEMPORAL_PROFILE` and the like. */
  env: Record<string, string>;
  /** Called with the reason when the server becomes unreachable, and with null when it is back. */
  onOutage(cause: string | null): void;
}

/** Reads connection settings as the `temporal` command does: from its profile and environment. */
export function settingsOf({ address, namespace, env }: TemporalServer) {
  const config = loadClientConnectConfig({ overrideEnvVars: env });
  return {
    connection: { ...config.connectionOptions, address },
    namespace: namespace ?? config.namespace ?? "default",
  };
}

/** Wraps `onOutage` so that it is called only when the server goes down or comes back. */
export function outageReporter({ onOutage }: TemporalServer): TemporalServer["onOutage"] {
  let isDown = false;
  return (cause) => {
    if (isDown !== (cause !== null)) onOutage(cause);
    isDown = cause !== null;
  };
}

/**
 * The time between a job's regular heartbeats. Temporal Cloud bills each one, but a worker learns of
 * a cancel only in the reply to one.
 */
export const heartbeatInterval = (silenceMs: number) => Math.min(silenceMs / 4, 15_000);
