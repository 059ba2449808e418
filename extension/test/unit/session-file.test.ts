import { beforeEach, expect, test } from "bun:test";
import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AppendedNames } from "../../hosts/pi-file.ts";
import { entryTypes } from "../../protocol.gen.ts";
import { SessionFile } from "../../session-file.ts";
import { Entries, temporaryFolders } from "./fixtures.ts";

const newFolder = temporaryFolders();
let path: string;
let tree: Entries;
let file: SessionFile;
const append = (entry: object) => appendFileSync(path, `${JSON.stringify(entry)}\n`);
const outside = { id: "outside", parentId: "e1" };

beforeEach(() => {
	tree = new Entries();
	path = tree.file = join(newFolder(), "session.jsonl");
	file = new SessionFile(tree);
	append({ type: "session", id: "session" });
	append(tree.say("user", "Fix it"));
});

test("the host's own entries, and a file that is not there, are no outside writes", () => {
	append(tree.add({ type: "custom", customType: entryTypes.wait }));
	expect(file.outsideWrites()).toBe("none");
	rmSync(path);
	expect(file.outsideWrites()).toBe("none");
});

test.each([
	["message", { type: "message" }],
	["wait", { type: "custom", customType: entryTypes.wait }],
	["message that spans several reads", { type: "message", text: "é".repeat(200_000) }],
])("another process's %s is work, even under a note of the host's, and stays so", (_, entry) => {
	expect(file.outsideWrites()).toBe("none");
	append({ ...outside, ...entry });
	append(tree.add({ type: "custom" }));
	expect([file.outsideWrites(), file.outsideWrites()]).toEqual(["work", "work"]);
});

test("another process's name is a note, until that is forgotten", () => {
	append({ ...outside, type: "session_info" });
	expect([file.outsideWrites(), file.outsideWrites()]).toEqual(["notes", "notes"]);
	file.forgetNotes();
	expect(file.outsideWrites()).toBe("none");
});

test("a line that was half written is read once it is whole", () => {
	const line = JSON.stringify({ ...outside, type: "message" });
	appendFileSync(path, line.slice(0, 20));
	expect(file.outsideWrites()).toBe("none");
	appendFileSync(path, `${line.slice(20)}\n`);
	expect(file.outsideWrites()).toBe("work");
});

test("a file that was replaced by a shorter one is read again", () => {
	expect(file.outsideWrites()).toBe("none");
	writeFileSync(path, "");
	append({ ...outside, type: "message" });
	expect(file.outsideWrites()).toBe("work");
});

test("an entry is in the file only under its own id", () => {
	append({ id: "later", parentId: "lost" });
	expect(["e1", "later", "lost"].map((id) => file.has(id))).toEqual([true, true, false]);
});

test("a name that Pi's picker appends is found once, and another pi-valet's automatic one never", () => {
	const names = new AppendedNames(path);
	append({ type: "session_info", id: "a", name: "First" });
	append({ type: "session_info", id: "b", name: "Mine" });
	expect([names.last()?.name, names.last()]).toEqual(["Mine", undefined]);
	append({ type: "custom", customType: entryTypes.name, data: { name: "Automatic" } });
	append({ type: "session_info", id: "c", name: "Automatic" });
	expect(names.last()).toBeUndefined();
});
