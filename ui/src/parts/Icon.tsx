const RING = "M14.5 8a6.5 6.5 0 1 1-13 0a6.5 6.5 0 0 1 13 0";

const PATHS = {
  sun: "M11 8a3 3 0 1 1-6 0a3 3 0 0 1 6 0M8 1v1.5M8 13.5V15M1 8h1.5M13.5 8H15M3 3l1 1M12 12l1 1M3 13l1-1M12 4l1-1",
  moon: "M13.5 9.5A6 6 0 1 1 6.5 2.5a5 5 0 0 0 7 7",
  help: `${RING}M6.2 6.3a1.8 1.8 0 1 1 2.6 1.6c-.5.3-.8.6-.8 1.2M8 11.3v.1`,
  alert: `${RING}M8 4.5v4M8 11.2v.1`,
  empty: "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.5h3l1-1.5H14",
  save: "M8 2v8M4.5 7L8 10.5L11.5 7M2.5 13.5h11",
  close: "M4 4l8 8M12 4l-8 8",
  down: "M4 6l4 4l4-4",
  right: "M6 4l4 4l-4 4",
};

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
