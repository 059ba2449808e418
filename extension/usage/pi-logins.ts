import { lacking } from "../hosts/host.ts";
import type { Missing } from "../protocol.gen.ts";
import type { Login, Logins, Report } from "./logins.ts";
import { matching } from "./plan.ts";

/** Pi has one login for each provider, and no usage report. */
export class PiLogins implements Logins {
	readonly host = "pi";
	private readonly ctx: Pick<Pi.ExtensionContext, "modelRegistry">;

	constructor(ctx: Pick<Pi.ExtensionContext, "modelRegistry">) {
		this.ctx = ctx;
	}

	missing(): Missing[] {
		return lacking("readLogin", this.ctx.modelRegistry, "getApiKeyAndHeaders", "isUsingOAuth");
	}

	async of(model: Pi.Model): Promise<Login> {
		const registry = this.ctx.modelRegistry;
		const auth = await registry.getApiKeyAndHeaders(model);
		if (!auth.ok) throw new Error(auth.error);
		// Some sign-ins have their token only in a header.
		const { authorization } = matching(/^authorization$/, (auth.headers ?? {}) as Record<string, string>);
		const token = auth.apiKey || authorization?.match(/^Bearer (.+)/i)?.[1];
		const baseUrl = auth.baseUrl ?? model.baseUrl;
		return { signedIn: registry.isUsingOAuth(model), baseUrl, token, accounts: [], hostReports: false };
	}

	hasReport(): boolean {
		return false;
	}

	async reports(): Promise<Report[]> {
		return [];
	}

	async tokens(): Promise<string[]> {
		return [];
	}
}
