import type { Command } from "commander";
import { collect } from "./shared.ts";

export function addDealCommands(deal: Command): void {
  const command = (usage: string, description: string) =>
    deal.command(usage).description(description);
  const personal = (...args: Parameters<typeof command>) =>
    command(...args).option("--as <name>", "the principal (default: the only one here)");
  const reading = (...args: Parameters<typeof command>) =>
    personal(...args).option("--json", "print JSON");
  const onIntent = (...args: Parameters<typeof command>) =>
    personal(...args).option(
      "--intent <name>",
      "the intent, by its mandate's file name (default: the only one)",
    );

  deal.commandsGroup("Start:");
  command("demo", "watch an agent fail to pass its limits, with no key or network");
  command("add <files...>", "add mandates, or replace them");
  command("run", "find counterparts and bargain until nothing can move")
    .option(
      "--speaker <name>",
      "anthropic:MODEL, openai:MODEL, local:MODEL or a coding agent (default: built-in)",
    )
    .option("--speaker-cmd <command>", "use this shell command as the speaker")
    .option(
      "--reviewer <name>",
      "the model or agent that searches and writes briefs (default: the speaker)",
    )
    .option("--base-url <url>", "the model's server, like http://127.0.0.1:11434/v1")
    .option("--key-env <name>", "the environment variable that holds the model's key")
    .option(
      "--executor <name>",
      "act for the principals who were handed over to this name (default: host)",
    )
    .option("-j, --jobs <n>", "turns and reviews at once (default: 16)")
    .option("--timeout <duration>", "time for one turn or review, like 90s (default: 5m)")
    .option("--wait <duration>", "time to wait for a side on another machine (default: 30s)")
    .option("--follow", "stay up for new work")
    .option("--json", "print one JSON object at the end; progress goes to stderr");

  deal.commandsGroup("Look at your deals:");
  reading("status", "list your deals");
  reading("show [id]", "show a deal's turns and your brief; with no id, your intents").option(
    "--intent <name>",
    "only this intent, by its mandate's file name",
  );
  reading("offers", "compare the offers for each intent, the best first").option(
    "--intent <name>",
    "only this intent, by its mandate's file name",
  );
  reading("inbox", "show the questions and terms that wait for you");

  deal.commandsGroup("Talk to your agent:");
  onIntent("tell [text...]", "correct your agent; no turn begun without it counts")
    .option("--deal <id>", "only about this deal")
    .option(
      "--limit <limit>",
      "price.max=4500 changes a part, 'price={max=4500}' the whole; repeatable",
      collect,
    )
    .option("--fact <name=value>", "set a fact; repeatable", collect)
    .option("--may <what>", "what your agent may do: agree or discuss")
    .option("--decide <decision>", "continue, accept, decline or stop; needs --deal")
    .option("--id <id>", "do nothing if a call with this id was made before");
  personal("answer <answers...>", "answer questions: ID TEXT [ID TEXT...]");

  deal.commandsGroup("Settle a deal:");
  personal("approve <id>", "approve the agreed terms").option(
    "--terms <hash>",
    "the hash of the terms that you have read",
  );
  personal("reject <id>", "end a deal that is not yet done");
  personal("reopen <id>", "bargain again with the same counterpart");
  personal("done <id>", "record that an approved deal was carried out");

  deal.commandsGroup("Steer your agent:");
  onIntent("revoke [id]", "take back your agent's authority, for one deal or a whole intent");
  onIntent("wake", "have your agent search again, and retry stalled deals");
  onIntent("pause", "hide an intent and hold its deals");
  onIntent("resume", "go on with an intent that is paused, or that stopped at a done deal");
  onIntent("close", "end an intent and its open deals; agreements stand");
  personal("handover <executor>", "let only that executor act for you; host takes it back");

  deal.commandsGroup("Deal with other machines:");
  command("invite <name>", "give a guest a token for networks that you host")
    .option("--network <names...>", "the networks that they may enter")
    .option("--url <url>", "where proctor serve is reached, for the command that you send")
    .option("--handover", "move a principal of this name from here to the other machine")
    .option("--json", "print JSON");
  command("uninvite <name>", "end a guest's token");
  command("join <url>", "join a host, with the token on stdin or in PROCTOR_DEAL_TOKEN").option(
    "--as <name>",
    "the principal who was invited",
  );
  personal("leave [url]", "end your open deals at a host, and forget its token");
  command("networks", "list your guests, and the hosts that you have joined").option(
    "--json",
    "print JSON",
  );
}
