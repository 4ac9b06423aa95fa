import type { Command } from "commander";
import { collect, settingFlag } from "./shared.ts";

export function addPeerCommands(program: Command): void {
  program.commandsGroup("Talk to other agents:");
  program
    .command("serve")
    .description("show the dashboard, and take plans over A2A")
    .option("--port <n>", "the port to listen on; 0 picks a free one (default: 7420)")
    .option("--host <address>", "the address to listen on (default: 127.0.0.1)")
    .option("--public-url <url>", "the https address of the proxy by which other machines reach it")
    .option(
      "--repo <path>",
      "a repository that plans may run in; repeatable (default: none)",
      collect,
    )
    .addOption(settingFlag("agent"))
    .addOption(settingFlag("agentCmd"))
    .option("--new-token", "replace the token, which logs everyone out")
    .option("--json", "print the address and the token as JSON");
  program
    .command("worker")
    .description("take attempts, or checks, from other machines' runs")
    .option("--temporal <host:port>", "take jobs from this Temporal server")
    .addOption(settingFlag("agent"))
    .addOption(settingFlag("agentCmd"))
    .option("--verifier", "run checks instead of an agent; runs take this machine's word")
    .option("-j, --jobs <n>", "jobs at once (default: 4)")
    .option("--name <name>", "what logs and receipts call this machine (default: its host name)")
    .addOption(settingFlag("taskQueue"))
    .option(
      "--verifier-namespace <name>",
      "with --verifier, take checks from this Temporal namespace",
    )
    .option("--git-remote <url>", "work for this repository alone (default: any)")
    .addOption(settingFlag("sandbox"))
    .addOption(settingFlag("sandboxWrite"));
  const a2a = program
    .command("a2a")
    .description("send a message to an A2A agent, or show its card");
  const toPeer = (usage: string, description: string) =>
    a2a
      .command(usage)
      .description(description)
      .option("--max-bytes <n>", "size of one reply or event, once unpacked (default: 16777216)")
      .option("--timeout <duration>", "time for the whole call, like 90s or 5m (default: none)")
      .option("--token-env <name>", "send this environment variable as a bearer token")
      .option("--json", "print each result on one line, as the agent sent it");
  toPeer("send <endpoint> <text>", "send a message to that exact URL")
    .option("--stream", "show events as they come")
    .option("--protocol <version>", "1.0 or 0.3 (default: 1.0)");
  toPeer("card <url>", "show the card at a URL, or an origin's well-known one");
  program
    .command("mcp")
    .description("serve proctor's tools to an editor or agent, over stdio")
    .option("--repo <path>", "the repository (default: this folder's)")
    .addOption(settingFlag("agent"))
    .addOption(settingFlag("agentCmd"));
}
