import { expect, test } from "vitest";
import { outlineOf } from "../../src/syntax/outline.ts";

/** Each holds a public `add`, a private method `sub` of `Calc`, and a test of `add`. */
const SAMPLES = {
  "a.tsx": `import { x as lib } from "lib";
// é😀
export const add = (a: number, b = 0) => <b>{a + b}</b>;
export class Calc { private sub(c) { return c; } }
it("adds", () => { expect(add(2, "3")).toBe(5); });`,
  "a.cjs": `const lib = require("lib");
// é😀
function add(a, b) { return a + b; }
class Calc { sub(c) { return c; } }
module.exports = { add };
test("adds", () => assert.equal(add(2, "3"), 5));`,
  "a.py": `lazy import lib
# é😀
def add(a, b=0):
    return a + b
class Calc:
    @staticmethod
    def _sub(c):
        return c
def test_adds():
    assert add(2, "3") == 5`,
  "a.go": `package a
import "lib"
// é😀
func Add(a, b int) int { return a + b }
func (x *Calc) sub(c int) int { return c }
func TestAdds(t *testing.T) { if Add(2, "3") != 5 { t.Error(err.Error()) } }
`,
  "a.rs": `use lib;
/* é😀 */
pub fn add(a: u8, b: u8) -> u8 { a + b }
impl<T> Calc<T> { fn sub(&self, c: u8) -> u8 { c } }
proptest! { #[test] fn adds() { assert_eq!(add(2, "3"), 5); } }`,
  "A.java": `import lib;
// é😀
class Calc {
  public int add(int a, int... b) { return a; }
  private int sub(int c) { return c; }
  @Test void adds() { assertEquals(5, add(2, "3")); }
}`,
  "a.rb": `require "lib"
# é😀
def add(a, b = 0) = a + b
class Calc
  private
  def sub(c)
    c
  end
end
it("adds") { expect(add(2, "3")).to eq(5) }`,
};

test.each(Object.entries(SAMPLES))("%s is outlined in the same terms", async (file, text) => {
  const outline = await outlineOf(file, text);
  const textOf = ({ start, end }) => text.slice(start, end);
  const named = (name) => expect.stringMatching(new RegExp(`${name}$`, "i"));

  expect(outline).toMatchObject({
    errors: [],
    imports: [{ module: "lib" }],
    comments: [{ text: expect.stringContaining("é😀") }],
    tests: [{ name: named("adds"), skipped: false }],
    assertions: [{ line: text.trimEnd().split("\n").length - Number(file === "A.java") }],
  });
  expect(outline.functions.slice(0, 2)).toMatchObject([
    { name: named("add"), isPublic: true, parameters: ["a", "b"] },
    { name: named("sub"), isPublic: false, parameters: ["c"], owner: "Calc" },
  ]);
  const call = outline.calls.find(({ callee }) => /^add$/i.test(callee));
  expect(call.arguments.map(textOf)).toEqual(["2", '"3"']);
  expect(outline.literals).toContainEqual({
    ...call.arguments[1],
    kind: "string",
    value: "3",
    isDoc: false,
  });
});

test("code around a syntax error is still outlined", async () => {
  const outline = await outlineOf("a.py", "def a():\n    return 1 +* ?\n\ndef b():\n    pass\n");
  expect(outline.errors[0].line).toBe(2);
  expect(outline.functions.map(({ name }) => name)).toEqual(["a", "b"]);
});

test.each([
  ["another language", "a.kt", "fun a() {}"],
  ["a file that is too large", "a.js", " ".repeat(2 ** 20 + 1)],
  ["a file that is nested too deeply", "a.js", `${"a(".repeat(5000)}${")".repeat(5000)}`],
])("%s has no outline", async (_, file, text) => {
  expect(await outlineOf(file, text)).toBeNull();
});

test.for([
  'const { equal } = require("node:assert");\nequal(f(), 1);',
  'import { deepEqual as same } from "node:assert/strict";\nsame(f(), 1);',
  'import { strict } from "assert";\nstrict.ok(f());',
])("a function from an assertion library is an assertion under any name: %s", async (text) => {
  expect((await outlineOf("a.test.js", text)).assertions).toMatchObject([{ line: 2 }]);
});
