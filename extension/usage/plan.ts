import { plans } from "./plans.gen.ts";

/** What must be known of a plan beside its token. internal/usage/plans/extension.go explains each field. */
export interface Plan {
	providers: string[];
	origins?: string[];
	tokenPrefix?: string;
	claims?: string[][];
	tokenPattern?: string;
	ownerHeader?: string;
	liveHeaders?: string;
	liveEvent?: string;
	liveEventKeep?: string[];
	sideRequests?: { providers: string[]; origin: string; headers: Record<string, string> };
}

export function planOf(provider: string | undefined): Plan | undefined {
	return plans.find(({ providers }) => providers.includes(provider ?? ""));
}

export function isAt(origin: string, url: string | undefined): boolean {
	return URL.canParse(url ?? "") && new URL(url ?? "").origin === origin;
}

/** Fills in {name} in each value. A header that needs a missing one is left out. */
export function fill(
	headers: Record<string, string>,
	values: Record<string, string | undefined>,
): Record<string, string> {
	const filled = Object.entries(headers).map(([name, template]) => {
		const parts = template.split(/\{(\w+)\}/).map((part, i) => (i % 2 ? values[part] : part));
		return parts.includes(undefined) ? [] : [[name, parts.join("")]];
	});
	return Object.fromEntries(filled.flat());
}

/** The headers that a vendor wants on a model request of our own. */
export function vendorHeaders(
	{ provider, baseUrl }: { provider: string; baseUrl: string },
	session: string,
): Record<string, string> {
	const wanted = plans
		.map(({ sideRequests }) => sideRequests)
		.find((side) => side && (side.providers.includes(provider) || isAt(side.origin, baseUrl)));
	return fill(wanted?.headers ?? {}, { session });
}

export function pick(object: unknown, keys: string[] = []): object {
	return Object.fromEntries(keys.map((key) => [key, (object as Record<string, unknown> | null | undefined)?.[key]]));
}

/** JSON with no e-mail address and no echo of a token in it. */
export function withoutSecrets(value: object, token?: string): string {
	return JSON.stringify(value, (_, item: unknown) =>
		typeof item === "string" && (item.includes("@") || (token && item.includes(token))) ? "" : item,
	);
}

export function matching(pattern: RegExp | string, headers: Record<string, string>): Record<string, string> {
	const wanted = new RegExp(pattern, "i");
	const found: Record<string, string> = {};
	for (const name in headers) if (wanted.test(name)) found[name.toLowerCase()] = String(headers[name]);
	return found;
}
