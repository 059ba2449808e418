import { createHash } from "node:crypto";
import { nameOf } from "../hosts/host.ts";
import type { Identified } from "../protocol.gen.ts";
import type { Login, Logins } from "./logins.ts";
import { planOf } from "./plan.ts";

/** Only such a hash of a login ever leaves the host. */
export function hashOf(provider: string, ...identities: string[]): string {
	const text = [provider, ...identities.sort()].join("\n");
	return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

/** What a token says of its owner, which outlives a refresh. The first is the account's id. */
export function claimsIn(provider: string, token = ""): (string | undefined)[] {
	const { claims = [], tokenPattern } = planOf(provider) ?? {};
	if (tokenPattern) return [token.match(tokenPattern)?.[1]];
	let payload: unknown;
	try {
		payload = claims.length > 0 && JSON.parse(Buffer.from(token.split(".")[1] ?? "", "base64url").toString());
	} catch {
		// A token that is not a JWT names nobody.
	}
	const follow = (value: unknown, key: string): unknown => (value as Record<string, unknown> | undefined)?.[key];
	return claims.map((path) => path.reduce(follow, payload) as string | undefined);
}

export function ownerInToken(provider: string, token: string | undefined): string | undefined {
	const claims = claimsIn(provider, token);
	return claims[0] ? claims.map(String).join(" ") : undefined;
}

/** The seats of a team share an organisation but not a quota, so its name holds only within one agent directory. */
export function ownerInResponse(
	logins: Logins,
	provider: string,
	header: (name: string) => unknown,
): string | undefined {
	const name = planOf(provider)?.ownerHeader;
	const owner = logins.host === "pi" && name && header(name);
	return owner ? hashOf(provider, `${owner} in ${process.env.PI_CODING_AGENT_DIR ?? ""}`) : undefined;
}

function isSubscription(provider: string, { signedIn, token }: Login): boolean {
	const prefix = planOf(provider)?.tokenPrefix;
	return signedIn || Boolean(prefix && token?.startsWith(prefix));
}

/** An error's message may quote a token or an address. */
export function reasonOf(error: unknown): string {
	return String((error as Error | undefined)?.message ?? error).replace(/\S*@\S*|[\w.~+/=-]{24,}/g, "…");
}

export function unidentified(logins: Logins, model: Pi.Model | undefined): Identified {
	return {
		model: nameOf(model),
		baseUrl: model?.baseUrl ?? "",
		host: logins.host,
		subscription: false,
		account: "",
		contextTokens: 0,
		failed: true,
	};
}

/** Says which login a model uses, or why the host cannot tell. */
export async function describeLogin(logins: Logins, model: Pi.Model): Promise<Identified> {
	try {
		return described(logins, model, await logins.of(model));
	} catch (error) {
		return { ...unidentified(logins, model), reason: reasonOf(error) };
	}
}

function described(logins: Logins, model: Pi.Model, login: Login): Identified {
	const { provider } = model;
	const { baseUrl, hostReports, accounts, token } = login;
	const subscription = isSubscription(provider, login);
	const known = { ...unidentified(logins, model), baseUrl, hostReports, subscription, failed: false };
	if (accounts.length > 1) {
		const inUse = accounts.find((account) => account.inUse);
		const account = hashOf(provider, ...accounts.map(({ id }) => id));
		return { ...known, account, inUse: inUse && hashOf(provider, inUse.id) };
	}
	const [claimed, stored] = [ownerInToken(provider, token), accounts[0]?.id];
	const byToken = hashOf(provider, ...(token ? [token] : []));
	if (claimed) return { ...known, account: hashOf(provider, claimed) };
	if (stored) return { ...known, account: hashOf(provider, stored), alias: byToken };
	return { ...known, account: byToken, temporary: login.signedIn };
}
