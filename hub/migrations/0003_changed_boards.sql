CREATE INDEX `submissions_by_cohort` ON `submissions` (`cohort`,`seq`) WHERE counted;--> statement-breakpoint
-- Scripted baselines are ranked again, after all models.
INSERT OR REPLACE INTO `pending` (`kind`, `key`, `row`) SELECT DISTINCT 'row', `cohort`, `row` FROM `ranked` WHERE `figures` ->> '$.model.api' = 'baseline';
