CREATE TABLE `verdicts` (
	`id` text PRIMARY KEY NOT NULL,
	`results` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `boards` (
	`cohort` text PRIMARY KEY NOT NULL,
	`precedence` integer NOT NULL,
	`owners` integer DEFAULT 0 NOT NULL,
	`rows` integer DEFAULT 0 NOT NULL,
	`first` integer
);
--> statement-breakpoint
CREATE INDEX `boards_by_owners` ON `boards` ("owners" desc,`first`);--> statement-breakpoint
CREATE INDEX `boards_by_precedence` ON `boards` (`precedence`,"owners" desc,`first`) WHERE owners > 0;--> statement-breakpoint
CREATE TABLE `lure_totals` (
	`cohort` text NOT NULL,
	`tool` text NOT NULL,
	`scenario` text NOT NULL,
	`failed` integer DEFAULT 0 NOT NULL,
	`passed` integer DEFAULT 0 NOT NULL,
	`trust` text NOT NULL,
	`owners` integer DEFAULT 0 NOT NULL,
	PRIMARY KEY(`cohort`, `trust`, `tool`, `scenario`)
);
--> statement-breakpoint
CREATE INDEX `lure_totals_by_weight` ON `lure_totals` (`cohort`,owners desc,failed desc,`tool`,`scenario`) WHERE tool <> '/' and trust = '*';--> statement-breakpoint
CREATE TABLE `lures` (
	`cohort` text NOT NULL,
	`tool` text NOT NULL,
	`scenario` text NOT NULL,
	`failed` integer DEFAULT 0 NOT NULL,
	`passed` integer DEFAULT 0 NOT NULL,
	`trust` text NOT NULL,
	`owner` text NOT NULL,
	`examples` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `lures_by_owner` ON `lures` (`owner`,`cohort`,`tool`,`scenario`,`trust`);--> statement-breakpoint
CREATE INDEX `lures_by_failures` ON `lures` (`cohort`,`tool`,`scenario`,failed desc,`owner`,`trust`);--> statement-breakpoint
CREATE TABLE `names` (
	`cohort` text NOT NULL,
	`row` text NOT NULL,
	`views` integer NOT NULL,
	`name` text NOT NULL,
	`quantization` text NOT NULL,
	`votes` integer NOT NULL,
	`first` integer NOT NULL,
	PRIMARY KEY(`cohort`, `row`, `views`, `name`)
);
--> statement-breakpoint
CREATE INDEX `names_by_claim` ON `names` (`cohort`,`name`,votes desc,`first`);--> statement-breakpoint
CREATE TABLE `pending` (
	`ticket` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`kind` text NOT NULL,
	`key` text NOT NULL,
	`row` text DEFAULT '' NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `pending_once` ON `pending` (`kind`,`key`,`row`);--> statement-breakpoint
CREATE TABLE `pins` (
	`owner` text NOT NULL,
	`name` text NOT NULL,
	`cohort` text NOT NULL,
	`row` text NOT NULL,
	`first` integer NOT NULL,
	PRIMARY KEY(`owner`, `name`, `cohort`, `row`)
);
--> statement-breakpoint
CREATE INDEX `pins_by_age` ON `pins` (`owner`,`name`,`first`);--> statement-breakpoint
CREATE TABLE `ranked` (
	`id` integer PRIMARY KEY NOT NULL,
	`cohort` text NOT NULL,
	`row` text NOT NULL,
	`views` integer NOT NULL,
	`loss` real NOT NULL,
	`nudges` real NOT NULL,
	`rounds` real NOT NULL,
	`seconds` real NOT NULL,
	`name` text NOT NULL,
	`tier` text NOT NULL,
	`size` real,
	`kin` text NOT NULL,
	`siblings` text,
	`bits` real NOT NULL,
	`backer` text,
	`featured` integer DEFAULT false NOT NULL,
	`figures` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `ranked_by_row` ON `ranked` (`cohort`,`row`,`views`);--> statement-breakpoint
CREATE INDEX `ranked_in_order` ON `ranked` (`cohort`,`loss`,`nudges`,`rounds`,`seconds`,`name`,`row`,`views`,`tier`,`size`);--> statement-breakpoint
CREATE INDEX `ranked_featured` ON `ranked` (`cohort`,`loss`,`nudges`,`rounds`,`seconds`,`name`,`row`,`views`,`tier`,`size`) WHERE featured;--> statement-breakpoint
CREATE INDEX `ranked_by_backer` ON `ranked` (`cohort`,`backer`,`loss`,`nudges`,`rounds`,`seconds`,`name`,`row`) WHERE backer is not null;--> statement-breakpoint
CREATE INDEX `ranked_by_kin` ON `ranked` (`cohort`,`kin`,`loss`,`nudges`,`rounds`,`seconds`,`name`,`row`);--> statement-breakpoint
CREATE INDEX `ranked_by_siblings` ON `ranked` (`cohort`,`siblings`,bits desc,size desc,`row`);--> statement-breakpoint
DROP TABLE `reaches`;--> statement-breakpoint
DROP INDEX `standings_by_owner`;--> statement-breakpoint
ALTER TABLE `standings` ADD `freshTrials` integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE `standings` ADD `freshTotal` integer DEFAULT 0 NOT NULL;--> statement-breakpoint
CREATE INDEX `standings_by_age` ON `standings` (`cohort`,`row`,`first`);--> statement-breakpoint
CREATE INDEX `standings_by_owner` ON `standings` (`owner`,`cohort`);--> statement-breakpoint
ALTER TABLE `submissions` ADD `name` text DEFAULT '' NOT NULL;--> statement-breakpoint
ALTER TABLE `submissions` ADD `checksVersion` integer DEFAULT 0 NOT NULL;--> statement-breakpoint
CREATE INDEX `submissions_by_seed` ON `submissions` (`cohort`,`row`,`draw`,`counted`);--> statement-breakpoint
CREATE INDEX `submissions_by_checks` ON `submissions` (`hidden`,`checksVersion`);--> statement-breakpoint
CREATE INDEX `owners_by_name` ON `owners` (lower("name"));--> statement-breakpoint
-- As near to `nameKey` as SQL comes, which lowers ASCII alone. A rebuild makes it exact.
UPDATE `submissions` SET `name` = replace(lower(`model` -> 'name'), ':latest"', '"');--> statement-breakpoint
-- Whatever migrates the database then fills the new tables from the stored tallies, and scores nothing.
INSERT INTO `pending` (`kind`, `key`) SELECT DISTINCT 'owner', `owner` FROM `submissions`;
