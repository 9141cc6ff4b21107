/* Prints the labels that measured_read_file() gives a file's runs. */
#include "check.h"
#include "report/measured.h"

int main(int argc, char **argv)
{
	CHECK(argc == 2);

	struct error error = { 0 };
	json_t *reports = measured_read_file(argv[1], &error);
	size_t i;
	json_t *report;

	CHECK(!reports == (error.status != STATUS_OK));
	json_array_foreach(reports, i, report)
		puts(json_text_at(report, "label"));
	json_decref(reports);
	return error.status == STATUS_OK ? 0 : error_print(&error, "measured");
}
