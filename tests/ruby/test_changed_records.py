"""Changes to the records, ids and objects in jobs, with the errors that they call for."""

import pytest

from ruby_apps import (
    MODELS,
    REJECTED,
    SERIALIZER,
    UNPROVEN,
    active_job,
    cases,
    reading,
    sidekiq,
)

CENTS = SERIALIZER.format("def serialize(money) = super('«cents→amount»' => money.cents)")
RESPELLED = SERIALIZER.format(
    "def serialize(«money→it») # «→Why.»\n super(«'cents'→\"cents\"» => «money→it».cents)\nend"
)
SERIALIZERS = {
    "one changes": (active_job("def perform(a); end", "order.total", CENTS), UNPROVEN),
    "the job sends only ids": (active_job("def perform(a); end", "order.id", CENTS), ""),
    "one is written otherwise": (active_job("def perform(a); end", "order.total", RESPELLED), ""),
}
EITHER = "data = Box.find(data) unless data.is_a?(Box)"
RECORDS = {
    "a library gets an id for a record": (
        reading("Post.it(data)", "«box→box.id»", active_job, MODELS),
        UNPROVEN,
    ),
    "a record for an id": (reading("Post.it(data)", "«params[:box_id]→@box»", active_job, MODELS), UNPROVEN),
    "an id for some object": (reading("«data→Depot.get(data)».ship", "«a→a.id»", active_job), UNPROVEN),
    "ids for records": (
        reading("«data→Box.where(id: data)».each(&:ship)", "a.«to_a→pluck(:id)»", active_job),
        UNPROVEN,
    ),
    "an id for a job that takes either": (reading(EITHER, "«box→box.id»", active_job, MODELS), ""),
    "which old workers do not": (reading(f"«→{EITHER}»", "«box→box.id»", active_job, MODELS), UNPROVEN),
    "a guard takes one kind": (
        reading("return unless data.is_a?(Box)\nItem.where(box: data)", "«box→box.id»", active_job, MODELS),
        UNPROVEN,
    ),
    "the model of a query is renamed": (
        "class PackJob < ActiveJob::Base; def perform(it); end; end\n"
        + MODELS.replace("Box", "«Box→Crate»")
        + "«Box→Crate».open.where(a: 1).find_each { |one| PackJob.perform_later(one) }",
        UNPROVEN,
    ),
    "one of two models is renamed": (
        reading(
            "", "box", active_job, MODELS + "class «A→B» < Box; def x = PackJob.perform_later(self); end"
        ),
        UNPROVEN,
    ),
    "a class that is passed is renamed": (reading("", "«A→B»", active_job, "class «A→B»; end"), UNPROVEN),
    "or one whose name is": (reading("data.constantize", "«A→B».name", more="class «A→B»; end"), UNPROVEN),
    "or a method that is named": (reading("send(data)", "'«pack→wrap»'"), UNPROVEN),
    "another column finds it": (reading("Box.find_by(«id→uuid»: data)", "box.«id→uuid»"), UNPROVEN),
    "a foreign key for an id": (sidekiq("def perform(«id→box_id»); end", "item.«box.id→box_id»", MODELS), ""),
    "a hash for JSON text": (reading("Post.it(«JSON.parse(data)→data»)", "box.«to_json→as_json»"), UNPROVEN),
    "where the job takes either": (
        reading("data = JSON.parse(data) if data.is_a?(String)\ndata.fetch('a')", "{a: 1}«.to_json→»"),
        "",
    ),
    "a callback needs a new key": (
        active_job(
            "«→before_perform { |job| job.arguments.first.fetch(:b) }»\ndef perform(data) = data[:a]",
            "{a: 1«→, b: 2»}",
        ),
        REJECTED,
    ),
}
TWO = MODELS + "class Bag < ApplicationRecord; end; class Crate < Box; end\n"
TABLES = {
    "the id is of another model": (reading("«Box→Bag».find(data)", "x"), UNPROVEN),
    "also under a key": (reading("«Box→Bag».find_by(id: data['id'])", "id: x", more=TWO), UNPROVEN),
    "or through an association": (reading("shop.«boxes→bags».find(data)", "x", more=TWO), UNPROVEN),
    "or by a foreign key": (reading("Item.where(«box→bag»_id: data)", "x", more=TWO), UNPROVEN),
    "or in a finder of the model's": (
        reading(
            "«Box→Bag».get(data)", "x", more=TWO + "class ApplicationRecord; def self.get(id) = find(id); end"
        ),
        UNPROVEN,
    ),
    "or only by its callers": (reading("Post.it(data)", "«box→bag».id", more=TWO), UNPROVEN),
    "it is found in another way": (reading("Box.«find(data)→open.find_by(id: data)»", "x", more=TWO), ""),
    "a subclass finds it": (reading("«Box→Crate».find(data)", "x", more=TWO), ""),
    "its items are found too": (reading("«→Bag.where(box_id: data)»\nBox.find(data)", "x", more=TWO), ""),
    "a library finds it": (reading("«Box.find→Post.it»(data)", "x", more=TWO), ""),
    "it may be of one more model": (reading("a ? Box.find(data) : «nil→Bag.find(data)»", "x", more=TWO), ""),
    "a renamed model keeps its table": (
        reading(
            "«Box→Case».find(data)",
            "x",
            more="class «Box→Case» < ApplicationRecord\n«→self.table_name = 'boxes'»\nend",
        ),
        "",
    ),
    "Sorbet's first type for it": (
        sidekiq("«→sig { params(a: Integer).void }»\ndef perform(a) = Box.find(a)"),
        "",
    ),
}


def batched(loop, body="def perform(«id→ids») = «Box.find(id).pack→ids.each { Box.find(_1).pack }»"):
    return f"{MODELS}class PackJob\ninclude Sidekiq::Job\n{body}\nend\ndef ship(ids) = {loop}\n"


ONE, SOME = "{ |id| PackJob.perform_async(id) }", "{ |ids| PackJob.perform_async(ids) }"
BOTH_FORMS = "def perform(ids) = Array(ids).each { Box.find(_1).pack }"
BATCHES = {
    "an id gives way to a slice of them": (batched(f"ids.«each {ONE}→each_slice(9) {SOME}»"), UNPROVEN),
    "or to a group": (batched(f"ids.«each {ONE}→in_groups_of(9, false).each {SOME}»"), UNPROVEN),
    "or a slice to an id": (
        batched(
            f"ids.«each_slice(9) {SOME}→each {ONE}»", "def perform(«ids→id») = «ids.each { use(_1) }→use(id)»"
        ),
        UNPROVEN,
    ),
    "workers took both": (batched(f"ids.«each {ONE}→each_slice(9) {SOME}»", BOTH_FORMS), ""),
    "slices get another size": (
        batched(f"ids.each_slice(«9→99») {SOME}", "def perform(ids) = ids.each {}"),
        "",
    ),
    "each of a slice is still sent alone": (
        batched(
            f"ids.«each {ONE}→each_slice(9) {{ |some| some.each {ONE} }}»", "def perform(id) = Box.find(id)"
        ),
        "",
    ),
}


@pytest.mark.parametrize(("source", "expected"), cases(RECORDS, TABLES, BATCHES, SERIALIZERS))
def test_a_change(errors, source, expected):
    assert errors(source) == expected
