DROP INDEX `lure_totals_by_weight`;--> statement-breakpoint
CREATE INDEX `lure_totals_of_helpers` ON `lure_totals` (`cohort`,owners desc,failed desc,`tool`,`scenario`) WHERE tool glob '+*' and trust = '*';--> statement-breakpoint
CREATE INDEX `lure_totals_by_weight` ON `lure_totals` (`cohort`,owners desc,failed desc,`tool`,`scenario`) WHERE tool not glob '[/+]*' and trust = '*';--> statement-breakpoint
DROP INDEX `ranked_by_siblings`;--> statement-breakpoint
ALTER TABLE `ranked` ADD `founder` text DEFAULT '' NOT NULL;--> statement-breakpoint
ALTER TABLE `ranked` ADD `first` integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE `ranked` ADD `vouched` integer DEFAULT false NOT NULL;--> statement-breakpoint
CREATE INDEX `ranked_by_siblings` ON `ranked` (`cohort`,`siblings`,`founder`,`first`,`views`);--> statement-breakpoint
CREATE INDEX `submissions_by_owner` ON `submissions` (`owner`,`seq`);--> statement-breakpoint
-- Whatever migrates the database then ranks every row again from its stored sums, and scores nothing.
INSERT OR REPLACE INTO `pending` (`kind`, `key`, `row`) SELECT DISTINCT 'row', `cohort`, `row` FROM `standings`;
