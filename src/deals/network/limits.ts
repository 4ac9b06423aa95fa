/** What a guest sends and a host takes: room for the longest turn, with every letter escaped. */
export const GUEST_REQUEST_BYTES = 2 ** 19;
