// The critical path in words, as `dwell why` tells it.
import type { Answer } from "../../api/useApi";
import { formatDuration, formatShare } from "../../lib/format";
import { Await } from "../../parts/Status";
import type { Course, Link, Story } from "./answers";
import { type Scene, threadName } from "./scene";

const ENDINGS: Record<string, string> = {
  code: "runs",
  cpu: "is ready to run and has no CPU",
  throttling: "is throttled by a CPU limit",
  disk: "waits for the disk",
  network: "waits for the network",
  timer: "waits for a timer",
  interrupt: "waits for an interrupt",
};

const HOLDERS: Record<string, string> = {
  thread: "held by",
  meanwhile: "meanwhile, on some CPU:",
  other: "held by a task that was not recorded",
  idle: "the CPU was idle, and still waking up",
  unseen: "no recorded thread ran",
};

function Site({ link }: { link: Link }) {
  const text = link.functions.join(" ← ");
  return text ? <code title={text}> in {text}</code> : null;
}

function Told({
  story,
  total,
  threads,
}: {
  story: Story;
  total: number;
  threads: Scene["threads"];
}) {
  const ending = ENDINGS[story.cause] ?? `waits, and the path ends: ${story.reason}`;
  const details = story.details.filter(({ ns }, i) => i === 0 || ns >= story.ns / 20);
  return (
    <li>
      <span class="amount">
        <b>{formatShare(story.ns, total)}</b> {formatDuration(story.ns)}
      </span>
      <div>
        {story.links.map((link, i) => (
          <p key={i} class="ellipsis">
            {i > 0 && (link.after_others ? "through others for " : "for ")}
            <b>{link.several ? link.name : threadName(threads, link.thread ?? 0)}</b>
            {link.several && <span class="muted"> (several)</span>}
            {i > 0 && ", which"} {i === story.links.length - 1 ? ending : "waits"}
            {link.lock && ` on ${link.lock}`}
            <Site link={link} />
          </p>
        ))}
        {details.map((detail, i) => (
          <p key={`detail ${i}`} class="ellipsis muted">
            {formatShare(detail.ns, total)} {HOLDERS[detail.holder]} {detail.holder && detail.name}
            {detail.functions.length === 0 && !detail.holder && "without a sample"}
            <Site link={detail} />
          </p>
        ))}
      </div>
    </li>
  );
}

interface ExplanationProps {
  answer: Answer<Course>;
  /** Whose wait it explains. */
  thread: number;
  threads: Scene["threads"];
}

export function Explanation({ answer, thread, threads }: ExplanationProps) {
  return (
    <section aria-label="Critical path" tabIndex={0}>
      <Await answer={answer} label="Following the wakers">
        {({ total_ns: total, resolved_ns: resolved, coarse, stories }) => (
          <>
            <h3>
              Critical path of {threadName(threads, thread)}: {formatDuration(total)},{" "}
              {formatShare(resolved, total)} resolved
              {coarse && " (drawn coarsely)"}
            </h3>
            <ol class="stories">
              {stories.map(
                (story, i) =>
                  (i === 0 || story.ns >= total / 100) && (
                    <Told key={i} story={story} total={total} threads={threads} />
                  ),
              )}
            </ol>
          </>
        )}
      </Await>
    </section>
  );
}
