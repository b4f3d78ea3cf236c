-- Something that cost the program much time; `report` opens with these. Each view whose name ends
-- in _finding adds its rows. With --state there are none, since they weigh states against each other.
CREATE VIEW findings AS
SELECT row_number() OVER (ORDER BY ns DESC, name, summary) AS rank,  -- 1 for the greatest loss.
       name,              -- Such as `hot_lock`.
       ns::BIGINT AS ns,  -- The time lost, summed over threads. Findings may overlap.
       summary,           -- What was seen, in words.
       path_id,           -- Joins paths: where most of it happened. NULL if no one place did.
       command            -- The words after `dwell` that dig in, without the file and the filters.
FROM finding_candidates, finding_scale WHERE ns >= least_ns ORDER BY rank;
