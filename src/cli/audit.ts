import { audit } from "../actions/audit.ts";
import type { Flags } from "../config/settings.ts";
import { Secrets } from "../text/secrets.ts";
import { auditLine, auditPreamble, auditVerdict } from "../views/audit.ts";
import { paintFor } from "../views/style.ts";
import { inRepository } from "./context.ts";
import { addToJobSummary } from "./github-actions.ts";
import { interruptible } from "./interrupt.ts";

interface AuditFlags extends Flags {
  run?: string;
  base?: string;
  check?: string[];
}

export function auditCommand(
  branch: string | undefined,
  { run, base, check = [], json, ...flags }: AuditFlags,
): Promise<number> {
  return inRepository(run, async (context) => {
    const out = json ? process.stderr : process.stdout;
    const paint = paintFor(out);
    const findings = await interruptible((signal) =>
      audit(context, {
        branch,
        base,
        checks: check,
        flags,
        signal,
        onStart: (commits, options) => out.write(auditPreamble(commits, options)),
        onFinding: (finding) => out.write(auditLine(finding, paint)),
      }),
    );
    out.write(auditVerdict(findings, paint));
    await addToJobSummary(async (room) =>
      (await import("../views/report/markdown/audit.ts")).markdownAudit(
        new Secrets(process.env).mask(findings),
        room,
      ),
    );
    const passed = findings.every(({ fault }) => fault === null);
    if (json)
      console.log(
        JSON.stringify({
          passed,
          commits: findings.map(({ id, receipt, noted, fault, results, notRun }) => ({
            commit: id,
            step: receipt?.step ?? null,
            noted,
            fault,
            results,
            ...(notRun.length > 0 && { notRun }),
          })),
        }),
      );
    return passed ? 0 : 1;
  });
}
