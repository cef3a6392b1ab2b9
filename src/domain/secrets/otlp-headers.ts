/** The variables that hold the headers for an OpenTelemetry collector, which is where its credentials go. */
export const OTLP_HEADER_VARIABLES = ["", "TRACES_", "METRICS_", "LOGS_"].map(
  (signal) => `OTEL_EXPORTER_OTLP_${signal}HEADERS`,
);

/** The values in a list such as `a=b,authorization=Bearer%20c`, as written and decoded, without a scheme. */
export function headerValues(list: string): string[] {
  const written = list.split(",").map((pair) => pair.slice(pair.indexOf("=") + 1).trim());
  const values = written.map((value) => value.replace(/^[A-Za-z-]+(?: |%20)+/, ""));
  const decoded = values.map((value) =>
    value.replace(/%([0-7][0-9a-f])/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16))),
  );
  return [...values, ...decoded];
}
