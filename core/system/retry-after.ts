/** How long a server asks to be left alone. */
export function retryAfterMs(headers: Pick<Headers, "get"> | undefined): number | undefined {
  const exact = Number(headers?.get("retry-after-ms") ?? Number.NaN);
  const header = headers?.get("retry-after") ?? "";
  const wait = [exact, header ? Number(header) * 1000 : Number.NaN, Date.parse(header) - Date.now()].find(
    Number.isFinite,
  );
  return wait === undefined ? undefined : Math.max(0, wait);
}
