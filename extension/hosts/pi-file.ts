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

	/** The last name that was appended since the previous call, unless it is another pi-valet's automatic one. */
	last(): { id: string; name?: string } | undefined {
		const added = this.readNewLines();
		const start = added.lastIndexOf(marker);
		if (start < 0) return undefined;
		const entry = parseLine(added, start);
		const record = start > 0 ? parseLine(added, added.lastIndexOf("\n", start - 1)) : undefined;
		return record?.customType === "pi-valet-name" && record.data?.name === entry?.name ? undefined : entry;
	}

	private readNewLines(): Buffer {
		if (!this.path || !statSync(this.path, { throwIfNoEntry: false })) return Buffer.alloc(0);
		const file = openSync(this.path, "r");
		try {
			const added = Buffer.allocUnsafe(Math.max(0, fstatSync(file).size - this.from));
			const end = added.subarray(0, readSync(file, added, 0, added.length, this.from)).lastIndexOf("\n");
			this.from += Math.max(0, end);
			return added.subarray(0, end + 1);
		} finally {
			closeSync(file);
		}
	}
}

interface Line {
	id: string;
	name?: string;
	customType?: string;
	data?: { name?: string };
}

/** Reads the line after a newline. Pi passes over a torn one too. */
function parseLine(lines: Buffer, newline: number): Line | undefined {
	try {
		return JSON.parse(lines.toString("utf8", newline + 1, lines.indexOf("\n", newline + 1)));
	} catch {
		return undefined;
	}
}
