import type { Hello, Missing } from "../protocol.gen.ts";

/** What a host would send a model's requests with. */
export interface Login {
	/** Whether the host says that this is a sign-in, and not an API key. */
	signedIn: boolean;
	baseUrl: string;
	/** A fresh token. There is none if the host rotates among several accounts. */
	token?: string;
	/** The sign-ins that the host keeps apart. Only OMP does. */
	accounts: StoredAccount[];
	/** Whether the host's own usage report covers this login. */
	hostReports: boolean;
}

export interface StoredAccount {
	/** Outlives a refresh of the token. It may be personal. */
	id: string;
	inUse: boolean;
}

/** One login's part of a host's usage report. A login that the report left out has only its id. */
export interface Report {
	id: string;
	fetchedAt?: number;
	limits?: object[];
	/** The vendor's own reply. */
	raw?: unknown;
}

/** A host's credentials. They are used here, and never sent to the engine. */
export interface Logins {
	readonly host: Hello["host"];
	of(model: Pi.Model): Promise<Login>;
	/** Whether the host has a usage report of its own for a provider. */
	hasReport(provider: string): boolean;
	/** Asks the vendor anew, through the host's own reader. */
	reports(provider: string): Promise<Report[]>;
	/** A fresh token for each of the stored accounts, in their order, where one can be had. */
	tokens(provider: string): Promise<(string | undefined)[]>;
	/** The calls that this rests on and the host lacks. */
	missing(): Missing[];
}
