import { afterEach } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Entry } from "../../entries.ts";
import type { Login, Logins } from "../../usage/logins.ts";

// The tests are two folders down so that the patterns in embed.go do not reach them.

/** A session's entries. Each new one goes at the end of the current branch. */
export class Entries {
	readonly all: Entry[] = [];
	leaf: string | null = null;
	sessionId = "session";
	file?: string;

	add(fields: Partial<Entry>): Entry {
		const entry = { type: "message", id: `e${this.all.length + 1}`, parentId: this.leaf, timestamp: "", ...fields };
		this.all.push(entry);
		this.leaf = entry.id;
		return entry;
	}

	say(role: string, content: string, more: object = {}): Entry {
		return this.add({ message: { role, content: [{ type: "text", text: content }], ...more } });
	}

	getLeafId = () => this.leaf;
	getEntry = (id: string) => this.all.find((entry) => entry.id === id);
	getEntries = () => this.all;
	getSessionId = () => this.sessionId;
	getSessionFile = () => this.file;
}

export function loginsWith(login: Partial<Login>, more: Partial<Logins> = {}): Logins {
	return {
		host: "pi",
		of: async ({ baseUrl }) => ({ signedIn: true, baseUrl, accounts: [], hostReports: false, ...login }),
		...more,
	} as Logins;
}

export const codex = { provider: "openai-codex", id: "gpt", baseUrl: "https://chatgpt.com/backend-api" } as Pi.Model;

export function codexToken(account: string, user: string, issuedAt = 0): string {
	const auth = { chatgpt_account_id: account, chatgpt_user_id: user };
	const claims = JSON.stringify({ "https://api.openai.com/auth": auth, iat: issuedAt });
	return `head.${Buffer.from(claims).toString("base64url")}.signature`;
}

/** Returns a function that makes folders, which are removed after each test of the calling file. */
export function temporaryFolders(): () => string {
	const made: string[] = [];
	afterEach(() => {
		for (const folder of made.splice(0)) rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
	});
	return () => {
		made.push(mkdtempSync(join(tmpdir(), "pi-valet-")));
		return made.at(-1) as string;
	};
}
