// Generated from internal/protocol by `make generate`. Do not edit.

export const version: string = "0.3.0";

export const commands: CommandSpec[] = [
	{
		"name": "valet",
		"description": "The name, the wait, the usage and what to do now. Also: find [WORDS], ask QUESTION"
	},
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
				"description": "Check usage now, and resume if the quota is back"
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
				"value": "background",
				"description": "Finish this turn in the background if the session is closed"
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

export const waitFlag: string = "wait-for-quota";

export const starterVariable = "PI_VALET_STARTED_BY" as const;

export const sessionVariable = "PI_VALET_SESSION" as const;

export const entryTypes = {"adopted":["pi-session-namer","pi-auto-name"],"fallback":"pi-valet-fallback","name":"pi-valet-name","prefix":"pi-valet-","queue":"pi-valet-queue","queuedMessage":"pi-valet-queued-message","subagent":"pi-valet-subagent","takeover":"pi-valet-takeover","wait":"pi-valet-wait"} as const;

export const stateFolder = {"unix":[".local","state","pi-valet"],"windows":["AppData","Local","State","pi-valet"]} as const;

export const locks = {"folder":"processes","variable":"PI_VALET_LOCK"} as const;

export const waitsFolder = "waits" as const;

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
	GuardsChanged: GuardsChanged;
	SaveFailed: SaveFailed;
	Compacted: Compacted;
	WentOnElsewhere: WentOnElsewhere;
	MovedToCopy: MovedToCopy;
	FailedInWorker: FailedInWorker;
	Fault: Fault;
	Navigated: Navigated;
	Renamed: Renamed;
	ModelChanged: ModelChanged;
	Command: Command;
	Completed: Completed;
	NameSet: NameSet;
	Identified: Identified;
	UsageFetched: UsageFetched;
	UsageSeen: UsageSeen;
	Retried: Retried;
	Queued: Queued;
	ModelsDescribed: ModelsDescribed;
	ModelSwitched: ModelSwitched;
	Chosen: Chosen;
	TerminalReturned: TerminalReturned;
	NotSwitched: NotSwitched;
	PlansListed: PlansListed;
	PlanChecked: PlanChecked;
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
	BlockInput: BlockInput;
	Reload: Reload;
	ShowNewestWork: ShowNewestWork;
	KeepOpen: KeepOpen;
	Alert: Alert;
	ExitNotice: ExitNotice;
	DescribeModels: DescribeModels;
	SwitchModel: SwitchModel;
	ReturnToModel: ReturnToModel;
	SetQueue: SetQueue;
	SaveQueue: SaveQueue;
	WatchFile: WatchFile;
	Choose: Choose;
	LendTerminal: LendTerminal;
	SwitchSession: SwitchSession;
	Paste: Paste;
	SendPrompt: SendPrompt;
	ListPlans: ListPlans;
	CheckPlan: CheckPlan;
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
	hostVersion: string;
	pid: number;
	agentDir: string;
	lock?: string;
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
	file?: string;
	behind?: boolean;
	newerWork?: boolean;
	canSwitchModel: boolean;
	startedByAgent?: boolean;
	parent?: Parent;
	requestOnly?: boolean;
	queued: Queued;
	followUpKey?: string;
	missing: Missing[];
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
	injected: boolean;
	queued?: boolean;
}

export type Started = Record<string, never>;

export type Output = Record<string, never>;

export interface Settled {
	headers: Record<string, string>;
	resetsAt?: number;
	stopped?: boolean;
	chain?: FailedModel[];
}

export interface GuardsChanged {
	guards: Guards;
	cwd: string;
	file?: string;
}

export interface SaveFailed {
	cause: string;
}

export type Compacted = Record<string, never>;

export type WentOnElsewhere = Record<string, never>;

export interface MovedToCopy {
	sessionId: string;
	file: string;
}

export interface FailedInWorker {
	model: Model;
	error: string;
	at: string;
}

export interface Fault {
	where: string;
	message: string;
	harmless?: boolean;
}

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
	result: "set" | "stale" | "taken" | "behind";
	name: string;
	hostAuto: boolean;
}

export interface Identified {
	model: Model;
	routed?: Model;
	baseUrl: string;
	host: string;
	subscription: boolean;
	hostReports?: boolean;
	account: string;
	alias?: string;
	temporary?: boolean;
	inUse?: string;
	contextTokens: number;
	failed: boolean;
	reason?: string;
}

export interface UsageFetched {
	model: Model;
	replies: UsageReply[];
}

export interface UsageSeen {
	login: Identified;
	owner?: string;
	refused?: boolean;
	headers?: Record<string, string>;
	event?: string;
}

export interface Retried {
	result: "accepted" | "busy" | "stale" | "moved" | "behind" | "refused";
}

export interface Queued {
	count: number;
	kept?: boolean;
	returned?: boolean;
}

export interface ModelsDescribed {
	models: UsableModel[];
}

export interface ModelSwitched {
	model: Model;
	thinking: string;
}

export interface Chosen {
	id: number;
	index: number;
}

export interface TerminalReturned {
	lent: boolean;
	stderr: string;
	failed?: boolean;
}

export interface NotSwitched {
	busy?: boolean;
}

export interface PlansListed {
	models: UsableModel[];
}

export interface PlanChecked {
	model: Model;
	replies: UsageReply[];
}

export interface Welcome {
	version: string;
}

export type Ack = Record<string, never>;

export interface Notify {
	text: string;
	level: "info" | "warning" | "error";
	code?: string;
}

export interface Footer {
	key?: string;
	text: string;
	waiting?: boolean;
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

export interface Identify {
	model?: Model;
	routed?: Model;
}

export interface FetchUsage {
	model?: Model;
	request?: UsageRequest;
	keep?: string[];
}

export interface Retry {
	failureId: string;
	nextPrompt?: boolean;
	model?: Model;
}

export interface BlockInput {
	text: string;
}

export interface Reload {
	notice: string;
}

export interface ShowNewestWork {
	notice: string;
}

export interface KeepOpen {
	on: boolean;
	failed?: boolean;
}

export interface Alert {
	text: string;
	sequence: string;
	code?: string;
}

export interface ExitNotice {
	text: string;
	failed?: boolean;
}

export interface DescribeModels {
	models: Model[];
}

export interface SwitchModel {
	model: Model;
	thinking: string;
}

export interface ReturnToModel {
	model: Model;
	thinking: string;
	at?: string;
}

export interface SetQueue {
	state: "kept" | "paused" | "released" | "returned";
	count: number;
	cannotSave?: boolean;
}

export type SaveQueue = Record<string, never>;

export interface WatchFile {
	path: string;
}

export interface Choose {
	id: number;
	title: string;
	options?: string[];
	ifTyping?: string;
}

export interface LendTerminal {
	command: string[];
}

export interface SwitchSession {
	path: string;
	resumeId?: string;
	mayAbort?: boolean;
}

export interface Paste {
	text: string;
}

export interface SendPrompt {
	text: string;
}

export interface ListPlans {
	forTurn?: boolean;
	prefer?: Model[];
}

export interface CheckPlan {
	model?: Model;
	request?: UsageRequest;
	keep?: string[];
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

export interface Parent {
	sessionId: string;
	stored?: boolean;
	pid: number;
	lock?: string;
}

export interface Missing {
	call: string;
	ability: "readSession" | "setNames" | "askModel" | "retryTurns" | "readLogin" | "readAllLogins" | "readPermissions" | "reloadSession" | "showStatus" | "countCost" | "seeModelChange" | "seeExtensions" | "seeJobs" | "seeSender" | "seeRules" | "seeSaving" | "waitInPlace" | "keepNewerWork" | "keepQueue" | "seeFollowUpKey" | "waitInRequests" | "showLists" | "sendPrompts";
}

export interface SessionName {
	name: string;
	hostAuto: boolean;
}

export interface Guards {
	tools: string[];
	trusted?: boolean;
	approvalMode?: string;
	rules?: Record<string, string>;
	planning?: boolean;
	extensions?: string[];
}

export interface OtherCommand {
	name: string;
	path: string;
}

export interface FailedModel {
	model: Model;
	error: string;
	at: string;
}

export interface UsageReply {
	login?: string;
	status: number;
	body: string;
	timedOut?: boolean;
	reason?: string;
	fetchedAt?: number;
	owner?: string;
}

export interface UsableModel {
	login: Identified;
	contextWindow: number;
}

export interface UsageRequest {
	method: string;
	url: string;
	headers: Record<string, string>;
}
