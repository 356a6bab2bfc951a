// Code in the fragment of an address, which a browser does not send to the server.
const PREFIX = "#code=";
const MOST_BYTES = 200_000;

export const hasCode = (address) => address.hash.startsWith(PREFIX);

export async function asFragment(source) {
  const whole = new Blob([source]);
  if (whole.size > MOST_BYTES) throw new Error("This script is too long for a link. Download it instead.");
  const packed = await new Response(whole.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  return PREFIX + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

// It throws if the link was cut short, which the checksum shows.
export async function fromFragment(fragment) {
  const base64 = fragment.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/");
  let room = MOST_BYTES;
  const limit = new TransformStream({
    transform(chunk, next) {
      if ((room -= chunk.length) < 0) throw new Error("too long");
      next.enqueue(chunk);
    },
  });
  const packed = new Blob([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))]);
  return new Response(packed.stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(limit)).text();
}
