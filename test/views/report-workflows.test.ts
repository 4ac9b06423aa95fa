import fs from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { createProgram } from "../../src/cli/grammar/program.ts";

const read = (file) => fs.readFileSync(new URL(`../../${file}`, import.meta.url), "utf8");

test.for(["run-plan.yml", "audit-branch.yml", "prove-pull-request.yml"])(
  "%s uses real commands, as the manual shows them",
  (name) => {
    const { jobs } = parse(read(`examples/workflows/${name}`));
    const scripts = Object.values(jobs).flatMap(({ steps }) =>
      steps.flatMap(({ run }) => run ?? []),
    );
    expect(scripts.join("\n")).not.toContain("${{"); // An expression there would be run as shell code.
    const lines = scripts.join("\n").match(/^proctor .*/gm);
    expect(read("docs/integrating/ci.md")).toContain(lines[0]);
    for (const line of lines) {
      const [, verb, ...words] = line.split(" ");
      const command = createProgram().commands.find((one) => one.name() === verb);
      const { operands, unknown } = command.parseOptions(words);
      expect(unknown).toEqual([]);
      expect(operands.length).toBeLessThanOrEqual(command.registeredArguments.length);
    }
  },
);
