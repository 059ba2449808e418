import { closeSync, openSync, readSync, statSync } from "node:fs";
import type { Entry, Tree } from "./entries.ts";
import { entryTypes } from "./protocol.gen.ts";

/** What another process has appended to a session's file: nothing, only notes such as a name, or work. */
export type OutsideWrites = "none" | "notes" | "work";

const chunkSize = 64 * 1024;
const newline = 10;

export function sizeOf(path: string | undefined): number {
	return (path && statSync(path, { throwIfNoEntry: false })?.size) || 0;
}

export function readBytes(path: string, from: number, to: number): Buffer {
	const bytes = Buffer.allocUnsafe(to - from);
	const file = openSync(path, "r");
	try {
		return bytes.subarray(0, readSync(file, bytes, 0, bytes.length, from));
	} finally {
		closeSync(file);
	}
}

/** The hosts pass over a torn line too. */
export function parseLine<T>(line: Buffer): T | undefined {
	try {
		return JSON.parse(line.toString()) ?? undefined;
	} catch {
		return undefined;
	}
}

/** The lines between two offsets, last first. The first one given is what follows the last newline. */
function* linesBackwards(path: string, from: number, to: number): Generator<Buffer> {
	let pieces: Buffer[] = [];
	for (let end = to; end > from; end -= chunkSize) {
		let chunk = readBytes(path, Math.max(from, end - chunkSize), end);
		for (let at = chunk.lastIndexOf(newline); at >= 0; at = chunk.lastIndexOf(newline)) {
			yield Buffer.concat([chunk.subarray(at + 1), ...pieces]);
			[chunk, pieces] = [chunk.subarray(0, at), []];
		}
		pieces.unshift(chunk);
	}
	yield Buffer.concat(pieces);
}

/** Neither host notices when another process writes to its session. The entries that it does not know give that away. */
export class SessionFile {
	private readonly tree: Tree & { getSessionFile(): string | undefined };
	/** Up to here the file holds no work that the host lacks. */
	private checked = 0;
	private checkedPath?: string;
	private hasNotes = false;

	constructor(tree: SessionFile["tree"]) {
		this.tree = tree;
	}

	/** Reads back to the last message only, so the length of the session does not matter. */
	outsideWrites(): OutsideWrites {
		const path = this.tree.getSessionFile();
		const size = sizeOf(path);
		if (size < this.checked || path !== this.checkedPath) [this.checked, this.checkedPath] = [0, path];
		let unfinished: number | undefined;
		for (const line of path && size > this.checked ? linesBackwards(path, this.checked, size) : []) {
			unfinished ??= line.length;
			const entry = parseLine<Entry>(line);
			if (entry?.parentId === undefined) continue;
			const isKnown = this.tree.getEntry(entry.id) !== undefined;
			// Another process writes a wait before it runs the turn, or when it cancels.
			if (!isKnown && (entry.type === "message" || entry.customType === entryTypes.wait)) return "work";
			this.hasNotes ||= !isKnown;
			if (entry.type === "message") break;
		}
		this.checked = size - (unfinished ?? 0);
		return this.hasNotes ? "notes" : "none";
	}

	/** Whether an entry is in the file. A recent one is found without reading far. */
	has(id: string): boolean {
		const path = this.tree.getSessionFile();
		for (const line of path ? linesBackwards(path, 0, sizeOf(path)) : [])
			if (line.includes(id) && parseLine<Entry>(line)?.id === id) return true;
		return false;
	}

	forgetNotes(): void {
		this.hasNotes = false;
	}
}
