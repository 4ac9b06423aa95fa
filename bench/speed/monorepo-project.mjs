// A TypeScript monorepo with npm workspaces, and 20 steps that each add a module and its tests.
const DEV_DEPENDENCIES = { typescript: "7.1.2", vitest: "4.1.12" };
const DEPENDENCIES = { zod: "4.6.7", "date-fns": "4.1.0" };

/** Each package, with those that it imports. */
const PACKAGES = { core: [], billing: ["core"], shipping: ["core"], app: ["billing", "shipping"] };

/** The packages of the steps in each group. A group's steps can run side by side. */
const GROUPS = [
  ["core"],
  ["billing", "shipping", "billing", "shipping", "core", "billing", "shipping", "core"],
  ["app"],
  ["app"],
  ["billing", "shipping", "core", "app", "billing", "shipping", "app", "core"],
  ["app"],
];
const AGENT_SECONDS = [3, 5, 2, 4, 6, 3, 4];
const FIRST_MODULES = ["core", "core", "billing", "shipping", "app", "app"];

const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

/** A module whose function builds on one that `earlier` holds, if its package can import one. */
function moduleOf(number, pack, earlier) {
  const name = `deadline${number}`;
  const used = earlier.findLast((other) => [pack, ...PACKAGES[pack]].includes(other.pack));
  const from = used?.pack === pack ? `./${used.name}.js` : `@shop/${used?.pack}/${used?.name}`;
  const days = (items) => Math.ceil(items / (number + 1)) + (used?.days(items) ?? 0);
  const source = `import { addDays } from "date-fns/addDays";
import { z } from "zod";
${used ? `import { ${used.name} } from "${from}";\n` : ""}
export function ${name}(start: Date, items: number): Date {
  const batches = Math.ceil(z.number().int().positive().parse(items) / ${number + 1});
  return addDays(${used ? `${used.name}(start, items)` : "start"}, batches);
}
`;
  const cases = [7, 40, 365].map(
    (items) => `
test("${name} allows time for ${items} items", () => {
  expect(${name}(new Date(2030, 0, 1), ${items})).toEqual(new Date(2030, 0, ${1 + days(items)}));
});
`,
  );
  const testFile = `packages/${pack}/test/${name}.test.ts`;
  const files = {
    [`packages/${pack}/src/${name}.ts`]: source,
    [testFile]: `import { expect, test } from "vitest";
import { ${name} } from "../src/${name}.js";
${cases.join("")}`,
  };
  return { name, pack, days, files, testFile };
}

function packageFiles(pack, imports) {
  const siblings = Object.fromEntries(imports.map((other) => [`@shop/${other}`, "*"]));
  return {
    [`packages/${pack}/package.json`]: json({
      name: `@shop/${pack}`,
      version: "1.0.0",
      type: "module",
      exports: { "./*": "./dist/*.js" },
      dependencies: { ...DEPENDENCIES, ...siblings },
    }),
    [`packages/${pack}/tsconfig.json`]: json({
      extends: "../../tsconfig.base.json",
      compilerOptions: { rootDir: "src", outDir: "dist" },
      include: ["src"],
      references: imports.map((other) => ({ path: `../${other}` })),
    }),
  };
}

const modules = [];
for (const pack of FIRST_MODULES) modules.push(moduleOf(modules.length + 1, pack, modules));

/** The project before the first step, less its lockfile. */
export const PROJECT = Object.assign(
  {
    ".gitignore": "node_modules\ndist\n*.tsbuildinfo\n",
    "package.json": json({
      name: "shop",
      private: true,
      type: "module",
      workspaces: ["packages/*"],
      scripts: { test: "tsc -b && vitest run" },
      devDependencies: DEV_DEPENDENCIES,
    }),
    "tsconfig.base.json": json({
      compilerOptions: { composite: true, strict: true, skipLibCheck: true, module: "nodenext" },
    }),
    "tsconfig.json": json({
      files: [],
      references: Object.keys(PACKAGES).map((pack) => ({ path: `packages/${pack}` })),
    }),
  },
  ...Object.entries(PACKAGES).map(([pack, imports]) => packageFiles(pack, imports)),
  ...modules.map(({ files }) => files),
);

/** The steps of each group: their modules, and how many seconds their agents take. */
export const STEP_GROUPS = GROUPS.map((packs) => {
  const steps = packs.map((pack, index) => {
    const number = modules.length + index + 1;
    const seconds = AGENT_SECONDS[number % AGENT_SECONDS.length];
    return { ...moduleOf(number, pack, modules), seconds, hasCheck: number % 4 === 0 };
  });
  modules.push(...steps);
  return steps;
});

export const PLAN = STEP_GROUPS.map((steps, index) => {
  const items = steps.map(({ name, pack, testFile, hasCheck }) => {
    const check = hasCheck ? ` \`accept: npm test -- ${testFile}\`` : "";
    return `- Add ${name} to the ${pack} package, with tests \`step-id: ${name}\`${check}\n`;
  });
  return `## Part ${index + 1}\n\n${items.join("")}`;
}).join("\n");
