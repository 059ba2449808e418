import { expect, test } from "bun:test";
import { describeLogin, ownerInResponse } from "../../usage/identity.ts";
import type { Login } from "../../usage/logins.ts";
import { codex, codexToken, loginsWith } from "./fixtures.ts";

const claude = { provider: "anthropic", id: "opus", baseUrl: "https://api.anthropic.com" } as Pi.Model;
const identify = (login: Partial<Login>, model = codex) => describeLogin(loginsWith(login), model);

test("an account keeps its hash when its token is refreshed, and a teammate has another", async () => {
	const { account, temporary } = await identify({ token: codexToken("team", "ann", 1) });
	expect(account).toMatch(/^[0-9a-f]{16}$/);
	expect(temporary).toBeFalsy();
	expect((await identify({ token: codexToken("team", "ann", 2) })).account).toBe(account);
	expect((await identify({ token: codexToken("team", "bob", 1) })).account).not.toBe(account);
});

test("a sign-in whose token names nobody is known only until its refresh, unlike a key", async () => {
	expect(await identify({ token: "not-a-jwt" })).toMatchObject({ temporary: true, failed: false });
	const key = await identify({ token: "sk-ant-api-1", signedIn: false }, claude);
	expect(key).toMatchObject({ temporary: false, subscription: false });
});

test("a subscription's token is one even if it was given as a key", async () => {
	expect((await identify({ token: "sk-ant-oat-1", signedIn: false }, claude)).subscription).toBe(true);
});

test("a stored account also gives the hash by which a host with only its token knows it", async () => {
	const stored = await identify({ token: "opaque", accounts: [{ id: "ann@example.com", inUse: true }] }, claude);
	expect(stored.alias).toBe((await identify({ token: "opaque" }, claude)).account);
	expect(stored.account).not.toBe(stored.alias);
	expect(JSON.stringify(stored)).not.toMatch(/opaque|ann@/);
});

test("several accounts have one hash in any order, and the one in use is named apart", async () => {
	const using = (inUse: string, ids: string[]) =>
		identify({ accounts: ids.map((id) => ({ id, inUse: id === inUse })) });
	const [first, second] = [await using("ann", ["ann", "bob"]), await using("bob", ["bob", "ann"])];
	expect(first.account).toBe(second.account);
	expect(first.inUse).not.toBe(second.inUse);
});

test("a host's failure is an answer, and quotes no token", async () => {
	const logins = loginsWith({}, { of: () => Promise.reject(new Error(`cannot refresh ${"k".repeat(40)}`)) });
	expect(await describeLogin(logins, codex)).toMatchObject({ failed: true, account: "", reason: "cannot refresh …" });
});

test("the owner that a response names counts only in Pi, and as a hash", () => {
	const header = (name: string) => (name === "anthropic-organization-id" ? "org-1" : undefined);
	expect(ownerInResponse(loginsWith({}), "anthropic", header)).toMatch(/^[0-9a-f]{16}$/);
	expect(ownerInResponse(loginsWith({}, { host: "omp" }), "anthropic", header)).toBeUndefined();
});
