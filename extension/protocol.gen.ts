// Generated from internal/protocol by `make generate`. Do not edit.

export const version: string = "0.1.0";

export const commands: CommandSpec[] = [
	{
		"name": "session-name-refresh",
		"description": "Bring the session's name up to date, unless it is locked"
	},
	{
		"name": "session-name-lock",
		"description": "Keep the session's name as it is"
	},
	{
		"name": "session-name-unlock",
		"description": "Hand the session's name back to automatic naming"
	},
	{
		"name": "session-name-status",
		"description": "Show who owns the session's name, its history and the next check"
	},
	{
		"name": "session-name-undo",
		"description": "Restore the previous name and lock it"
	},
	{
		"name": "auto-rename",
		"description": "Name the session anew from the conversation, with an optional hint"
	},
	{
		"name": "rename",
		"description": "Name the session anew from the conversation, with an optional hint",
		"piOnly": true
	},
	{
		"name": "quota-resume",
		"description": "Control the wait for a subscription's quota",
		"completions": [
			{
				"value": "status",
				"description": "Show the wait, the usage and the last check"
			},
			{
				"value": "check",
				"description": "Check usage now, and resume if there is room"
			},
			{
				"value": "now",
				"description": "Retry the last failed turn at once, on the selected model"
			},
			{
				"value": "cancel",
				"description": "End this wait"
			},
			{
				"value": "interval",
				"description": "Set the minutes between checks: 0.25 to 60, or 0 for none"
			},
			{
				"value": "on",
				"description": "Resume after quota failures"
			},
			{
				"value": "off",
				"description": "Stop resuming, in every session"
			}
		]
	}
];

export interface Events {
	Hello: Hello;
	Ping: Ping;
	Opening: Opening;
	Entries: Entries;
	Opened: Opened;
	Closed: Closed;
	Input: Input;
	Started: Started;
	Output: Output;
	Settled: Settled;
	Compacted: Compacted;
	Obstructed: Obstructed;
	Navigated: Navigated;
	Renamed: Renamed;
	ModelChanged: ModelChanged;
	Command: Command;
	Completed: Completed;
	NameSet: NameSet;
	Identified: Identified;
	UsageFetched: UsageFetched;
	Retried: Retried;
}

export interface Effects {
	Welcome: Welcome;
	Ack: Ack;
	Notify: Notify;
	Footer: Footer;
	Append: Append;
	Complete: Complete;
	Cancel: Cancel;
	SetName: SetName;
	HostTitler: HostTitler;
	Identify: Identify;
	FetchUsage: FetchUsage;
	Retry: Retry;
	Hold: Hold;
	Reload: Reload;
}

export interface CommandSpec {
	name: string;
	description: string;
	completions?: Completion[];
	piOnly?: boolean;
}

export interface Hello {
	version: string;
	host: "pi" | "omp";
	pid: number;
	agentDir: string;
	startedAt: string;
	args: string[];
	launchDir: string;
	secret?: string;
}

export type Ping = Record<string, never>;

export type Opening = Record<string, never>;

export interface Entries {
	lines: unknown[];
	reset?: boolean;
	replay?: boolean;
	model: Model;
	thinking: string;
}

export interface Opened {
	sessionId: string;
	cwd: string;
	createdAt: string;
	mode: string;
	stored: boolean;
	forked: boolean;
	hadHistory: boolean;
	restarted: boolean;
	busy: boolean;
	canRetry: boolean;
	name: string;
	hostAuto: boolean;
	model: Model;
	thinking: string;
	guards: Guards;
	others: OtherCommand[];
}

export type Closed = Record<string, never>;

export interface Input {
	slash?: string;
	aside: boolean;
}

export type Started = Record<string, never>;

export type Output = Record<string, never>;

export interface Settled {
	guards: Guards;
	headers: Record<string, string>;
	resetsAt?: number;
	stopped?: boolean;
}

export type Compacted = Record<string, never>;

export type Obstructed = Record<string, never>;

export type Navigated = Record<string, never>;

export interface Renamed {
	name: string;
	hostAuto: boolean;
}

export interface ModelChanged {
	model: Model;
	thinking: string;
}

export interface Command {
	name: string;
	args: string;
	model: Model;
	thinking: string;
}

export interface Completed {
	id: number;
	model: Model;
	text: string;
	truncated: boolean;
	error?: string;
}

export interface NameSet {
	id: number;
	result: "set" | "stale" | "taken";
	name: string;
	hostAuto: boolean;
}

export interface Identified {
	model: Model;
	baseUrl: string;
	subscription: boolean;
	account: string;
	contextTokens: number;
	failed: boolean;
}

export interface UsageFetched {
	replies: UsageReply[];
}

export interface Retried {
	result: "accepted" | "busy" | "stale" | "moved" | "refused";
}

export interface Welcome {
	version: string;
}

export type Ack = Record<string, never>;

export interface Notify {
	text: string;
	level: "info" | "warning";
}

export interface Footer {
	text: string;
	brief?: string;
}

export interface Append {
	customType: string;
	data: unknown;
}

export interface Complete {
	id: number;
	models: Model[];
	thinking: string;
	system: string;
	user: string;
	maxTokens: number;
}

export interface Cancel {
	id: number;
}

export interface SetName {
	id: number;
	name: string;
	expect: string;
	record: Append;
}

export interface HostTitler {
	on: boolean;
}

export type Identify = Record<string, never>;

export interface FetchUsage {
	url: string;
	headers: Record<string, string>;
	accountHeader?: string;
	keep: string[];
}

export interface Retry {
	failureId: string;
	model?: Model;
}

export interface Hold {
	text: string;
}

export interface Reload {
	notice: string;
}

export interface Completion {
	value: string;
	description: string;
}

export interface Using {
	model: Model;
	thinking: string;
}

export interface Model {
	provider: string;
	id: string;
}

export interface SessionName {
	name: string;
	hostAuto: boolean;
}

export interface Guards {
	tools: string[];
	trusted?: boolean;
	approvalMode?: string;
	planning?: boolean;
	extensions?: string[];
}

export interface OtherCommand {
	name: string;
	path: string;
}

export interface UsageReply {
	status: number;
	body: string;
	timedOut?: boolean;
}
