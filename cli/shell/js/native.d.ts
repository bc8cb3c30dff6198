// The functions of cli/shell/natives/. A failure is an Error with `code` and `reason`. A timeout is in milliseconds, and
// may be Infinity. A handle is a number, and lasts until close() or the shell's end.

declare global {
  const Duktape: { fin(object: object, finalizer: () => void): void };
}

export type Bytes = string | Uint8Array;
/** `true` is the login of the shell's options. */
export type Login = boolean | { user?: string; password?: string; token?: string };
export type Program = { pid: number; birth: string };
export type Request = { url: string; login: Login; headers?: Record<string, string> };
export type Reply = { status: number; headers: Record<string, string>; body: Uint8Array; refusal?: string };

// session.c
export function print(descriptor: 1 | 2, text: string): void;
/** With control characters spelt out. */
export function printable(text: string): string;
/** `; did you mean ...?`, or nothing. */
export function nearest(wanted: string, names: string[]): string;
export function settings(): {
  args: string[]; script?: string; url: string; state?: string; security?: string; reliable: boolean
};
export function environment(): Record<string, string>;
/** Milliseconds on a clock that nobody sets. */
export function now(): number;
export function duration(text: string): number;
export function sleep(milliseconds: number): void;
export function exit(status: number): never;
export function load(path: string): any;
export function close(handle: number): void;

// data.c
export function readText(bytes: Uint8Array, charset?: string): string;
export function readJson(json: Bytes): any;
export function writeJson(value: any): string;
/** The markup of the document's element. */
export function readXml(document: Bytes, charset?: string): string;
export function writeXml(value: any, name: string): string;
export function writeElement(name: string, attributes: object, children: object[]): string;
export function readFields(markup: string): any;
export function xpath(markup: string, path: string, namespaces?: object): (string | { markup: string })[] | string |
  number | boolean;

// http.c. `refusal` explains a status that is no success.
export function http(request: Request & { method: string; type?: string; body?: Bytes }, timeout: number): Reply;

// feed.c, connections.c
/** Nothing at the feed's end, or after the timeout. */
export function nextLine(feed: number, timeout: number): string | undefined;
export function rest(feed: number, timeout: number): Uint8Array;
export function openTcp(hostAndPort: string, timeout: number): number;
export function send(feed: number, bytes: Bytes, timeout: number, isLast: boolean): void;
export function openHttp(request: Request, timeout: number): {
  feed: number; status: number; type: string; origin: string
};

// files.c
/** A feed, which with `from` has no end. */
export function openFile(path: string, from?: 'start' | 'now'): number;
export function writeFile(path: string, bytes: Bytes, appends: boolean): void;
/** Whole or not at all. */
export function replaceFile(path: string, bytes: Bytes): void;
export function absolute(path: string): string;
export function makeFolder(path: string): void;
export function listFolder(path: string): string[];
export function removeFolder(path: string): void;
export function lockFolder(path: string): number;

// programs.c
export function start(words: string[], environment: string[], log: string, outlivesShell: boolean): Program;
export function awaitEnd(program: Program, signal: number, timeout: number): boolean;

// services.c. With no location, it is the management service. The options are those of `lather call`, and `login`.
export function openService(location: string | null, options: object, timeout: number): {
  handle: number; operations: { name: string; description?: string }[]
};
export function call(service: number, operation: string, input: any): any;
export function printOutline(service: number, operation: string): void;

// databases.c
export function openDatabase(setting: string, mayCreate: boolean): number;
export function query(database: number, sql: string, parameters: object, timeout: number): {
  rows: any[]; changes: number
};
export function transact(database: number, step: 'begin' | 'commit', timeout: number): void;
/** Rolls back any transaction that is open. */
export function abandon(database: number): void;
