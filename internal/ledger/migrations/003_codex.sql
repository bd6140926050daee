-- +goose Up
ALTER TABLE launches ADD COLUMN route TEXT NOT NULL DEFAULT '{}';
