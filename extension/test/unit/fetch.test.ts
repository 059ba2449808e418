import { afterEach, beforeEach, expect, spyOn, test } from "bun:test";
import { fetchUsage } from "../../usage/fetch.ts";
import type { Logins } from "../../usage/logins.ts";
import { fill, vendorHeaders } from "../../usage/plan.ts";
import { codex, codexToken, Entries, loginsWith } from "./fixtures.ts";

const token = codexToken("account-1", "user-1");
const endpoint = "https://chatgpt.com/backend-api/wham/usage";

// Nothing here reaches the network.
let fetched: ReturnType<typeof spyOn>;
const answerWith = (body: string, init?: ResponseInit) =>
	fetched.mockImplementation(async () => new Response(body, init));
beforeEach(() => {
	fetched = spyOn(globalThis, "fetch");
	answerWith("{}");
});
afterEach(() => fetched.mockRestore());

function hostWith(logins: Logins, model = codex) {
	const ctx = { model, getContextUsage: () => undefined, sessionManager: new Entries() };
	return { logins, ctx, models: () => [model] };
}

async function check({ url = endpoint, model = codex, logins = loginsWith({ token }) } = {}) {
	const request = { method: "GET", url, headers: { Authorization: "Bearer {token}", Account: "{account}" } };
	return (await fetchUsage(hostWith(logins, model), { request, keep: ["limits"] })).replies;
}

test("a token goes to its plan's origin, and follows no redirect", async () => {
	expect(await check()).toMatchObject([{ status: 200 }]);
	expect(fetched.mock.calls).toMatchObject([
		[endpoint, { redirect: "manual", headers: { Authorization: `Bearer ${token}`, Account: "account-1" } }],
	]);
});

test.each([
	["plain HTTP", { url: "http://chatgpt.com/usage" }],
	["another port", { url: "https://chatgpt.com:8443/usage" }],
	["a name that only starts alike", { url: "https://chatgpt.com.invalid/usage" }],
	["the origin as a user's name", { url: "https://chatgpt.com@other.invalid/usage" }],
	["another plan's origin", { url: "https://api.anthropic.com/usage" }],
	["no address", { url: "/usage" }],
	["a model that a proxy serves", { model: { ...codex, baseUrl: "https://proxy.invalid" } }],
	["a provider with no plan", { model: { ...codex, provider: "unknown" } }],
	["no token", { logins: loginsWith({}) }],
	["a token with a line break", { logins: loginsWith({ token: "one\ntwo" }) }],
])("nothing is sent for %s", async (_, change) => {
	expect(await check(change)).toMatchObject([{ status: 0, body: "", reason: expect.any(String) }]);
	expect(fetched).not.toHaveBeenCalled();
});

test("only the wanted keys of a reply are kept, without addresses or the token", async () => {
	const limits = { used: 40, seats: [{ owner: "ann@example.com" }], echo: `got ${token}`, label: "weekly" };
	answerWith(JSON.stringify({ user_id: "user-1", limits }));
	const [reply] = await check();
	expect(JSON.parse(reply.body)).toEqual({ limits: { used: 40, seats: [{ owner: "" }], echo: "", label: "weekly" } });
});

test.each([
	["not JSON", "<html>ann</html>"],
	["too large", JSON.stringify({ limits: "x".repeat(300_000) })],
])("a reply that is %s gives only its status", async (_, body) => {
	answerWith(body, { status: 403 });
	expect(await check()).toMatchObject([{ status: 403, body: "" }]);
});

test("an error's message loses any token and address", async () => {
	fetched.mockRejectedValue(new Error(`refused ${token} of ann@example.com`));
	expect(await check()).toMatchObject([{ status: 0, reason: "refused … of …" }]);
});

test("each of several logins is asked about, and one that fails does not hide the others", async () => {
	const accounts = ["ann@example.com", "bob@example.com"].map((id) => ({ id, inUse: false }));
	const replies = await check({ logins: loginsWith({ accounts }, { tokens: async () => ["bad\n", token] }) });
	expect(replies.map(({ status }) => status)).toEqual([0, 200]);
	expect(new Set(replies.map(({ login }) => login)).size).toBe(2);
	expect(JSON.stringify(replies)).not.toContain("@");
});

test("a host's own report is filtered in the same way", async () => {
	const report = { id: "ann@example.com", limits: [{ of: "ann@example.com" }], raw: { kept: 1, name: "Ann" } };
	const { replies } = await fetchUsage(hostWith(loginsWith({}, { reports: async () => [report] })), { keep: ["kept"] });
	expect(replies).toEqual([{ status: 200, body: '{"limits":[{"of":""}],"raw":{"kept":1}}' }]);
});

test("a header that needs a missing value is left out", () => {
	expect(fill({ a: "Bearer {token}", b: "{account}", c: "plain" }, { token: "{account}" })).toEqual({
		a: "Bearer {account}",
		c: "plain",
	});
});

test("a session's id goes only to the vendor that wants it", () => {
	expect(vendorHeaders({ provider: "own", baseUrl: "https://opencode.ai/zen" }, "s")["x-opencode-session"]).toBe("s");
	expect(vendorHeaders(codex, "s")).toEqual({});
});
