import { expect } from "vitest";
import { inOrder, test, writes } from "../support/project.ts";
import { serve } from "./support.ts";

test("the cookie lets its own page read and steer, and no other page", async ({ project }) => {
  project.create(inOrder(`${writes("a")} [approval]`));
  project.agent("true");
  const { run } = (await project.run()).exits(3).json;
  const { url, token } = await serve(project);
  const logIn = (given) =>
    fetch(`${url}/api/session`, { method: "POST", headers: { authorization: `Bearer ${given}` } });

  expect((await logIn("wrong")).headers.has("set-cookie")).toBe(false);
  const setCookie = (await logIn(token)).headers.get("set-cookie");
  expect(setCookie).toMatch(/HttpOnly.*SameSite=Strict/);
  expect(setCookie).not.toContain(token);
  const [cookie] = setCookie.split(";");
  const overview = await fetch(`${url}/api/overview`, { headers: { cookie } });
  expect(overview.headers.get("content-security-policy")).toContain("default-src 'none'");
  const [{ key }] = (await overview.json()).waiting;

  const post = async (path, headers, body = { act: "approve", key }) => {
    const init = {
      method: "POST",
      headers: { cookie, "content-type": "application/json", ...headers },
    };
    return (await fetch(url + path, { ...init, body: JSON.stringify(body) })).status;
  };
  const steer = `/api/runs/${run}/steer`;
  for (const origin of ["http://127.0.0.1:1", "https://other.example", "null"])
    expect(await post(steer, { origin })).toBe(403);
  expect(await post(steer, {})).toBe(403);
  expect(await post(steer, { origin: url, cookie: `${cookie}x` })).toBe(401);
  expect(await post("/a2a", { origin: url })).toBe(401);
  expect(await post(steer, { origin: url, "content-type": "text/plain" })).toBe(415);
  expect(await post(steer, { origin: url }, { act: "complete", step: "a" })).toBe(400);
  expect(await post(steer, { origin: url }, { act: "approve", key: `${key} reworded` })).toBe(409);
  expect(await post(steer, { origin: url }, { act: "tell", text: "x".repeat(2 ** 20) })).toBe(413);
  expect((await project.status()).states).toEqual(["input-required"]);

  const events = (await fetch(`${url}/api/events`, { headers: { cookie } })).body.getReader();
  await events.read();
  expect(await post(steer, { origin: url })).toBe(200);
  expect(Buffer.from((await events.read()).value).toString()).toContain("event: change");
  await events.cancel();
  expect((await project.status()).states).toEqual(["pending"]);
});
