/**
 * The size limit of a guest's request: enough for the longest turn with every character escaped.
 */
export const GUEST_REQUEST_BYTES = 2 ** 19;
