import { closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";

const marker = '\n{"type":"session_info"';

/** Pi's session picker renames by appending to the file, even that of the running session, which is not told. */
export class AppendedNames {
	private readonly path?: string;
	/** The newline that ends what has been looked at. */
	private from: number;

	constructor(path: string | undefined) {
		this.path = path;
		this.from = Math.max(0, ((path && statSync(path, { throwIfNoEntry: false })?.size) || 0) - 1);
	}

	/** The last naming entry that was appended since the previous call. */
	last(): { id: string; name?: string } | undefined {
		if (!this.path || !statSync(this.path, { throwIfNoEntry: false })) return undefined;
		const file = openSync(this.path, "r");
		try {
			const added = Buffer.allocUnsafe(Math.max(0, fstatSync(file).size - this.from));
			const end = added.subarray(0, readSync(file, added, 0, added.length, this.from)).lastIndexOf("\n");
			const start = added.subarray(0, Math.max(0, end)).lastIndexOf(marker);
			this.from += Math.max(0, end);
			return start < 0 ? undefined : JSON.parse(added.toString("utf8", start, added.indexOf("\n", start + 1)));
		} finally {
			closeSync(file);
		}
	}
}
