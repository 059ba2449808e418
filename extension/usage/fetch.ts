import { backwards } from "../entries.ts";
import { type Host, isSameModel, type ModelSource, nameOf, usableModel } from "../hosts/host.ts";
import {
	type FetchUsage,
	type Identified,
	type Identify,
	type ListPlans,
	type Model,
	type UsableModel,
	type UsageFetched,
	type UsageReply,
	type UsageRequest,
	version,
} from "../protocol.gen.ts";
import { claimsIn, describeLogin, hashOf, ownerInResponse, ownerInToken, reasonOf, unidentified } from "./identity.ts";
import { fill, isAt, pick, planOf, withoutSecrets } from "./plan.ts";

const timeoutMs = 15_000;
const maxBodyBytes = 256 * 1024;

/** A virtual model of Pi's has no login or quota of its own: it picks another model for each request. */
function isVirtual({ api }: Pi.Model): boolean {
	return api === "pi-virtual";
}

function lastAsked({ ctx }: ModelSource): Model | undefined {
	for (const { message } of backwards(ctx.sessionManager)) {
		if (message?.provider && message.model) return { provider: message.provider, id: message.model };
	}
	return undefined;
}

export async function identify(host: ModelSource, request: Identify): Promise<Identified> {
	const { ctx, logins } = host;
	const model = usableModel(host, request.model);
	const contextTokens = ctx.getContextUsage()?.tokens ?? 0;
	const physical = model && isVirtual(model) ? usableModel(host, request.routed ?? lastAsked(host)) : model;
	if (model && physical) {
		const login = await describeLogin(logins, physical);
		const routed = physical === model ? undefined : login.model;
		return { ...login, model: nameOf(model), routed, contextTokens };
	}
	const unknown = unidentified(logins, model);
	return { ...unknown, model: request.model ?? unknown.model, contextTokens, reason: "no such model has a login" };
}

/** Leaves out the models that the host does not know or has no login for. */
export async function describeModels(host: ModelSource, models: Model[]): Promise<UsableModel[]> {
	const usable: UsableModel[] = [];
	for (const model of models) {
		const found = usableModel(host, model);
		const login = found && (await identify(host, { model }));
		if (login && !login.failed) usable.push({ login, contextWindow: found.contextWindow });
	}
	return usable;
}

export async function listPlans(host: Host, { forTurn, prefer = [] }: ListPlans): Promise<UsableModel[]> {
	const all = host.models().filter((model) => !isVirtual(model));
	const plans = [...new Set(all.map(({ provider }) => provider))]
		.filter((provider) => planOf(provider) || host.logins.hasReport(provider))
		.map((name) => all.filter(({ provider }) => provider === name) as [Pi.Model, ...Pi.Model[]]);
	if (!forTurn) return plans.map(([model]) => ({ login: unidentified(host.logins, model), contextWindow: 0 }));
	const described = plans.map(async (models) => {
		const preferred = prefer.find((wanted) => models.some((model) => isSameModel(model, wanted)));
		// The menu names the model, so the user sees it if the host's default is unknown.
		const id = preferred?.id ?? (await host.defaultAmong(models).catch(() => undefined)) ?? models[0].id;
		return describeModels(host, [{ provider: models[0].provider, id }]);
	});
	return (await Promise.all(described)).flat();
}

/** Asks about each login of a model. Whatever goes wrong is in the answer. */
export async function fetchUsage(
	host: ModelSource,
	{ model: wanted, request, keep }: FetchUsage,
): Promise<UsageFetched> {
	const model = usableModel(host, wanted);
	const about = wanted ?? nameOf(model);
	if (!model) return { model: about, replies: [] };
	const asking = request ? askEndpoint(host, model, request, keep) : askHost(host, model, keep);
	return { model: about, replies: await asking.catch((error) => [unanswered(error)]) };
}

function unanswered(error: Error): UsageReply {
	return { status: 0, body: "", timedOut: error.name === "TimeoutError", reason: reasonOf(error) };
}

async function askHost({ logins }: ModelSource, { provider }: Pi.Model, keep?: string[]): Promise<UsageReply[]> {
	const reports = await logins.reports(provider);
	return reports.map(({ id, fetchedAt, limits, raw }) => ({
		login: reports.length > 1 ? hashOf(provider, id) : undefined,
		status: limits ? 200 : 0,
		body: withoutSecrets({ limits, raw: raw ? pick(raw, keep) : undefined }),
		fetchedAt,
	}));
}

/** A token goes only to an origin that its plan names, and from which its model is served. */
async function askEndpoint(
	host: ModelSource,
	model: Pi.Model,
	request: UsageRequest,
	keep?: string[],
): Promise<UsageReply[]> {
	const { provider } = model;
	const { baseUrl, accounts, token } = await host.logins.of(model);
	if (!planOf(provider)?.origins?.some((origin) => isAt(origin, request.url) && isAt(origin, baseUrl))) {
		throw new Error("the plan does not name that origin");
	}
	const ask = async (token: string | undefined): Promise<UsageReply> => {
		if (!token) return { status: 0, body: "", reason: "the host has no token for this login" };
		const values = { token, account: claimsIn(provider, token)[0], session: host.ctx.sessionManager.getSessionId() };
		// Node's own User-Agent can get a 403 page.
		const headers = { ...fill(request.headers, values), "User-Agent": `pi-valet/${version}` };
		if (!/^[ -~]+$/.test(token)) throw new Error("the token has characters that no header can carry");
		const signal = AbortSignal.timeout(timeoutMs);
		const response = await fetch(request.url, { method: request.method, headers, redirect: "manual", signal });
		const owner = ownerInResponse(host.logins, provider, (name) => response.headers.get(name));
		const reply = await readJson(response);
		return { status: response.status, body: reply ? withoutSecrets(pick(reply, keep), token) : "", owner };
	};
	if (accounts.length <= 1) return [await ask(token)];
	const tokens = await host.logins.tokens(provider);
	return Promise.all(
		tokens.map(async (token, i) => ({
			...(await ask(token).catch(unanswered)),
			login: hashOf(provider, ownerInToken(provider, token) ?? accounts[i]?.id ?? String(i)),
		})),
	);
}

/** Returns undefined for a body that is too large or not JSON, which the engine then reports. */
async function readJson(response: Response): Promise<unknown> {
	const chunks: Uint8Array[] = [];
	let size = 0;
	for await (const chunk of response.body ?? []) {
		size += chunk.length;
		if (size > maxBodyBytes) return undefined;
		chunks.push(chunk);
	}
	try {
		return JSON.parse(Buffer.concat(chunks).toString());
	} catch {
		return undefined;
	}
}
