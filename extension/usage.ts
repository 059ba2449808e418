import type { Host } from "./hosts/host.ts";
import { type FetchUsage, type Identified, type UsageReply, version } from "./protocol.gen.ts";

const timeoutMs = 15_000;
const maxBodyBytes = 256 * 1024;

interface ChatGptClaims {
	chatgpt_account_id?: string;
	chatgpt_user_id?: string;
}

function chatGptClaims(token: string): ChatGptClaims {
	try {
		const payload = Buffer.from(token.split(".")[1] ?? "", "base64url").toString();
		return JSON.parse(payload)["https://api.openai.com/auth"] ?? {};
	} catch {
		return {};
	}
}

/** Says which login the selected model uses. Only a hash of it leaves the host. */
export async function identify(host: Host): Promise<Identified> {
	const { model } = host.ctx;
	const unknown = {
		model: { provider: model?.provider ?? "", id: model?.id ?? "" },
		baseUrl: model?.baseUrl ?? "",
		subscription: false,
		account: "",
		contextTokens: host.ctx.getContextUsage()?.tokens ?? 0,
	};
	const logins = model && (await host.logins(model).catch(() => undefined));
	if (!logins) return { ...unknown, failed: true };
	// A ChatGPT token names its account, which outlives a refresh. Other tokens stand for themselves.
	const identities = logins.tokens.map((token) => {
		const claims = chatGptClaims(token);
		return claims.chatgpt_account_id ? `${claims.chatgpt_account_id} ${claims.chatgpt_user_id}` : token;
	});
	const digest = await crypto.subtle.digest("SHA-256", Buffer.from([model.provider, ...identities.sort()].join("\n")));
	const account = Buffer.from(digest).toString("hex", 0, 8);
	return { ...unknown, baseUrl: logins.baseUrl, subscription: logins.subscription, account, failed: false };
}

/** Asks the usage endpoint about each login. A token goes only to its own model's origin, over HTTPS. */
export async function fetchUsage(host: Host, request: FetchUsage): Promise<UsageReply[]> {
	const { model } = host.ctx;
	const logins = model && (await host.logins(model).catch(() => undefined));
	const { origin, protocol } = new URL(request.url);
	if (!logins?.subscription || protocol !== "https:" || !`${logins.baseUrl}/`.startsWith(`${origin}/`)) return [];
	const unanswered = ({ name }: Error): UsageReply => ({ status: 0, body: "", timedOut: name === "TimeoutError" });
	return Promise.all(logins.tokens.map((token) => get(request, token).catch(unanswered)));
}

async function get(request: FetchUsage, token: string): Promise<UsageReply> {
	const headers = new Headers(request.headers);
	headers.set("authorization", `Bearer ${token}`);
	headers.set("user-agent", `pi-valet/${version}`);
	const accountId = chatGptClaims(token).chatgpt_account_id;
	if (request.accountHeader && accountId) headers.set(request.accountHeader, accountId);
	const response = await fetch(request.url, { headers, redirect: "manual", signal: AbortSignal.timeout(timeoutMs) });
	const body = await readWindows(response, request.keep, token).catch(() => "");
	return { status: response.status, body };
}

/** Keeps the keys that were asked for, and in them no e-mail address and no echo of the token. */
async function readWindows(response: Response, keep: string[], token: string): Promise<string> {
	const chunks: Uint8Array[] = [];
	let size = 0;
	for await (const chunk of response.body ?? []) {
		size += chunk.length;
		if (size > maxBodyBytes) return "";
		chunks.push(chunk);
	}
	const reply: Record<string, unknown> = JSON.parse(Buffer.concat(chunks).toString());
	return JSON.stringify(Object.fromEntries(keep.map((key) => [key, reply[key]])), (_, value: unknown) =>
		typeof value === "string" && (value.includes("@") || value.includes(token)) ? "" : value,
	);
}
