type Method = (...args: unknown[]) => unknown;
type ArgumentsOf<F> = F extends (...args: infer A) => unknown ? A : never;

/**
 * Replaces a method of the host's by one that is given the original call, which takes the same arguments unless it is
 * given others. `missing()` must name the method too. Returns a function that undoes this.
 */
export function wrap<T extends object, K extends keyof T>(
	owner: T | undefined,
	method: K,
	replacement: (call: Method, ...args: ArgumentsOf<T[K]>) => unknown,
): () => void {
	const original = owner?.[method];
	if (!owner || typeof original !== "function") return () => {};
	let active = true;
	const wrapped: Method = (...args) => {
		const call: Method = (...others) => original.apply(owner, others.length > 0 ? others : args);
		return active ? (replacement as Method)(call, ...args) : call();
	};
	owner[method] = wrapped as T[K];
	return () => {
		// Someone else may have wrapped ours meanwhile.
		active = false;
		if (owner[method] === wrapped) owner[method] = original;
	};
}
