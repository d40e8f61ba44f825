// Numbers and the server's messages, as people read them.

export const bytesIn = (text) => new TextEncoder().encode(text).length;

export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function fileSize(bytes) {
  if (bytes < 10_000) return count(bytes, "byte");
  return bytes < 1e6 ? `${Math.floor(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** The server sends an exact copy's PSNR as null. */
export const likeness = (psnr) => (psnr === null ? "Exact" : `${psnr.toFixed(1)} dB PSNR`);

export const day = (time) => new Date(time).toLocaleDateString("en-GB", { dateStyle: "medium" });

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export const sentence = (text) => capitalised(text).replace(/\.?$/, ".");
