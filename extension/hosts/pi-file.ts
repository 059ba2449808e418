import { entryTypes } from "../protocol.gen.ts";
import { parseLine, readBytes, sizeOf } from "../session-file.ts";

const marker = '\n{"type":"session_info"';

interface Line {
	id: string;
	name?: string;
	customType?: string;
	data?: { name?: string };
}

/** Pi's session picker renames by appending to the file, even that of the running session, which is not told. */
export class AppendedNames {
	private readonly path?: string;
	/** The newline that ends what has been looked at. */
	private from: number;

	constructor(path: string | undefined) {
		this.path = path;
		this.from = Math.max(0, sizeOf(path) - 1);
	}

	/** The last name that was appended since the previous call, unless it is another pi-valet's automatic one. */
	last(): Line | undefined {
		const added = this.readNewLines();
		const start = added.lastIndexOf(marker);
		if (start < 0) return undefined;
		const lineAfter = (newline: number): Line | undefined =>
			parseLine(added.subarray(newline + 1, added.indexOf("\n", newline + 1)));
		const entry = lineAfter(start);
		const record = start > 0 ? lineAfter(added.lastIndexOf("\n", start - 1)) : undefined;
		return record?.customType === entryTypes.name && record.data?.name === entry?.name ? undefined : entry;
	}

	private readNewLines(): Buffer {
		const size = sizeOf(this.path);
		if (!this.path || size <= this.from) return Buffer.alloc(0);
		const added = readBytes(this.path, this.from, size);
		const end = added.lastIndexOf("\n");
		this.from += Math.max(0, end);
		return added.subarray(0, end + 1);
	}
}
