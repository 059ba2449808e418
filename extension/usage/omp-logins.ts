import { lacking } from "../hosts/host.ts";
import type { Missing } from "../protocol.gen.ts";
import type { Login, Logins, Report } from "./logins.ts";
import { pick } from "./plan.ts";

const ownerFields = ["accountId", "email", "orgId", "projectId"] as const;
type Owner = Partial<Record<(typeof ownerFields)[number], string>>;
type OmpAccount = Owner & { credentialId: number; active: boolean };
type OmpReport = { provider: string; fetchedAt: number; limits: object[]; metadata?: Owner; raw?: unknown };

/** The calls on OMP's authStorage, none of which is in its extension API. */
interface Calls {
	source(provider: string): { kind: string } | undefined;
	poll(): Promise<unknown>;
	accounts(provider: string, sessionId: string): OmpAccount[];
	accessAll(provider: string): Promise<{ accessToken?: string }[]>;
	reader(provider: string): { supports?(request: object): boolean } | undefined;
	reports(): Promise<OmpReport[] | null>;
	invalidate(provider: string): Promise<void>;
}

/** Where each call is from 18.3.1 on, and where it was before. */
const paths: Record<keyof Calls, string> = {
	source: "keys.source|getCredentialOrigin",
	poll: "credentials.poll|pollExternalChanges",
	accounts: "oauth.accounts|listOAuthAccounts",
	accessAll: "oauth.accessAll|getOAuthAccesses",
	reader: "usage.providerFor|usageProviderFor",
	reports: "usage.reports|fetchUsageReports",
	invalidate: "usage.invalidate|invalidateUsageCache",
};

/** OMP's report asks every vendor that it has no recent answer from, so checks this close together share one. */
const gatherMs = 50;

interface OmpModelRegistry {
	getApiKey(model: Pi.Model, sessionId: string): Promise<string | undefined>;
	authStorage?: Record<string, unknown>;
}

/** OMP's credential store tells a login from a key, lists the accounts, and reports their usage. */
export class OmpLogins implements Logins {
	readonly host = "omp";
	private readonly ctx: Pi.ExtensionContext;
	private readonly registry: OmpModelRegistry;
	private gathering?: { providers: Set<string>; reports: Promise<OmpReport[]> };

	constructor(ctx: Pi.ExtensionContext) {
		this.ctx = ctx;
		this.registry = ctx.modelRegistry as unknown as OmpModelRegistry;
	}

	missing(): Missing[] {
		const { source, ...others } = paths;
		return [
			...lacking("readLogin", this.registry, "getApiKey"),
			...lacking("readLogin", this.registry.authStorage, source),
			...lacking("readAllLogins", this.registry.authStorage, ...Object.values(others)),
		];
	}

	/** Returns undefined for a call that missing() has named. */
	private call<Name extends keyof Calls>(name: Name): Calls[Name] | undefined {
		for (const path of paths[name].split("|")) {
			const [method = "", part] = path.split(".").reverse();
			const { authStorage } = this.registry;
			const owner = (part ? authStorage?.[part] : authStorage) as Record<string, unknown> | undefined;
			const found = owner?.[method];
			if (typeof found === "function") return found.bind(owner);
		}
		return undefined;
	}

	async of(model: Pi.Model): Promise<Login> {
		const { provider, baseUrl } = model;
		await this.call("poll")?.();
		// isUsingOAuth is true under --api-key too.
		const kind = this.call("source")?.(provider)?.kind;
		const signedIn = kind === "oauth";
		const accounts = this.accounts(provider).map((account) => ({ id: idOf(account), inUse: account.active }));
		const token = accounts.length > 1 ? undefined : await this.apiKey(model);
		if (signedIn && accounts.length <= 1 && !token) throw new Error("its token could not be refreshed");
		// The report is about the stored logins, not about a key that overrides them.
		const reader = kind === "runtime" || kind === "config" ? undefined : this.reader(provider);
		const credential = signedIn
			? { type: "oauth", accessToken: token ?? "stored" }
			: { type: "api_key", apiKey: token };
		const hostReports = reader !== undefined && (reader.supports?.({ provider, credential }) ?? true);
		return { signedIn, baseUrl, token, accounts, hostReports };
	}

	apiKey(model: Pi.Model): Promise<string | undefined> {
		return this.registry.getApiKey(model, this.ctx.sessionManager.getSessionId());
	}

	async tokens(provider: string): Promise<(string | undefined)[]> {
		return ((await this.call("accessAll")?.(provider)) ?? []).map(({ accessToken }) => accessToken);
	}

	hasReport(provider: string): boolean {
		return this.reader(provider) !== undefined;
	}

	async reports(provider: string): Promise<Report[]> {
		const reports = (await this.freshReports(provider)).filter((report) => report.provider === provider);
		const unreported = this.accounts(provider);
		const absent = Math.max(unreported.length - reports.length, 0);
		const answers = reports.map(({ fetchedAt, limits, raw, metadata = {} }, i) => {
			const at = unreported.findIndex((account) => isSameOwner(account, metadata));
			const [account] = at < 0 ? [] : unreported.splice(at, 1);
			const figures = limits.map((limit) => pick(limit, ["id", "scope", "window", "amount", "status"]));
			return { id: account ? idOf(account) : `report ${i}`, fetchedAt, limits: figures, raw };
		});
		return [...answers, ...unreported.slice(0, absent).map((account) => ({ id: idOf(account) }))];
	}

	/** OMP picks among accounts by cached usage, which does not know of an early recovery. */
	async beforeRetry(): Promise<void> {
		const provider = this.ctx.model?.provider;
		if (provider && this.accounts(provider).length > 1) await this.freshReports(provider);
	}

	private freshReports(provider: string): Promise<OmpReport[]> {
		const refresh = async (providers: Set<string>): Promise<OmpReport[]> => {
			await new Promise((resolve) => setTimeout(resolve, gatherMs));
			this.gathering = undefined;
			for (const stale of providers) await this.call("invalidate")?.(stale);
			return (await this.call("reports")?.()) ?? [];
		};
		const providers = new Set<string>();
		this.gathering ??= { providers, reports: refresh(providers) };
		this.gathering.providers.add(provider);
		return this.gathering.reports;
	}

	private reader(provider: string): ReturnType<Calls["reader"]> {
		return this.call("reports") && this.call("reader")?.(provider);
	}

	/** Without a way to get each one's token, only the login in use is known. */
	private accounts(provider: string): OmpAccount[] {
		const sessionId = this.ctx.sessionManager.getSessionId();
		return (this.call("accessAll") && this.call("accounts")?.(provider, sessionId)) ?? [];
	}
}

function idOf(account: OmpAccount): string {
	const known = ownerFields.flatMap((field) => account[field] ?? []);
	return known.join(" ") || `credential ${account.credentialId}`;
}

function isSameOwner(a: Owner, b: Owner): boolean {
	const stated = ownerFields.filter((field) => a[field] && b[field]);
	return stated.length > 0 && stated.every((field) => a[field] === b[field]);
}
