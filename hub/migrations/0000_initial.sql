CREATE TABLE `cohorts` (
	`key` text PRIMARY KEY NOT NULL,
	`about` text NOT NULL,
	`descriptions` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `documents` (
	`id` text PRIMARY KEY NOT NULL,
	`body` blob NOT NULL
);
--> statement-breakpoint
CREATE TABLE `marks` (
	`mark` text PRIMARY KEY NOT NULL,
	`submission` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `owners` (
	`key` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`hidden` integer DEFAULT false NOT NULL,
	`hour` integer DEFAULT 0 NOT NULL,
	`uploads` integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE TABLE `pictures` (
	`seq` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`hash` text NOT NULL,
	`svg` blob NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `pictures_hash_unique` ON `pictures` (`hash`);--> statement-breakpoint
CREATE TABLE `reaches` (
	`cohort` text NOT NULL,
	`scenario` text NOT NULL,
	`tool` text NOT NULL,
	`submission` text NOT NULL,
	PRIMARY KEY(`cohort`, `scenario`, `tool`, `submission`)
);
--> statement-breakpoint
CREATE INDEX `reaches_by_submission` ON `reaches` (`submission`);--> statement-breakpoint
CREATE TABLE `standings` (
	`cohort` text NOT NULL,
	`row` text NOT NULL,
	`owner` text NOT NULL,
	`trust` text NOT NULL,
	`first` integer NOT NULL,
	`tally` text NOT NULL,
	PRIMARY KEY(`cohort`, `row`, `owner`, `trust`)
);
--> statement-breakpoint
CREATE INDEX `standings_by_owner` ON `standings` (`owner`);--> statement-breakpoint
CREATE TABLE `submissions` (
	`seq` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`owner` text NOT NULL,
	`trust` text NOT NULL,
	`source` text NOT NULL,
	`receivedAt` text NOT NULL,
	`size` integer NOT NULL,
	`hidden` integer DEFAULT false NOT NULL,
	`cohort` text NOT NULL,
	`row` text NOT NULL,
	`draw` text NOT NULL,
	`complete` integer DEFAULT false NOT NULL,
	`counted` integer DEFAULT false NOT NULL,
	`model` text NOT NULL,
	`brief` text NOT NULL,
	`tally` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `submissions_id_unique` ON `submissions` (`id`);--> statement-breakpoint
CREATE INDEX `submissions_by_draw` ON `submissions` (`owner`,`cohort`,`row`,`draw`,`counted`);--> statement-breakpoint
CREATE INDEX `submissions_by_row` ON `submissions` (`cohort`,`row`,`seq`);