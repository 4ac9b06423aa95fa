import { loadClientConnectConfig } from "@temporalio/envconfig";

export const ACTIVITY = "proctor.job";

export interface Server {
  address: string;
  /** Default: Temporal's own setting. */
  namespace?: string | undefined;
  /** Holds `TEMPORAL_API_KEY`, `TEMPORAL_TLS_…`, `TEMPORAL_PROFILE` and the like. */
  env: Record<string, string>;
  /** Hears why the server cannot be reached, and null once it can again. */
  onOutage(cause: string | null): void;
}

/** As the `temporal` command reads them, from its profile file and the environment. */
export function settingsOf({ address, namespace, env }: Server) {
  const config = loadClientConnectConfig({ overrideEnvVars: env });
  return {
    connection: { ...config.connectionOptions, address },
    namespace: namespace ?? config.namespace ?? "default",
  };
}

/** Passes on only changes. */
export function outageReporter({ onOutage }: Server): Server["onOutage"] {
  let isDown = false;
  return (cause) => {
    if (isDown !== (cause !== null)) onOutage(cause);
    isDown = cause !== null;
  };
}
